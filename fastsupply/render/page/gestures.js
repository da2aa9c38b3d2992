// The wheel, the mouse and fingers on the map.

const WHEEL_RATE = 0.002; // a mouse's usual notch of 100 pixels zooms by about a fifth
const WHEEL_UNITS = [1, 33, 400]; // the pixels in a pixel, a line and a page
const MOST_WHEEL = 350; // pixels that one event may count for
const SLIP = 6; // pixels that a pointer may move in a click

/** `onPick` is given the point of the map at which a click or a tap lands. */
function followGestures(camera, onPick) {
  const { canvas } = camera;
  const pointers = new Map(); // the spot of each that is down
  let travel = 0;

  function spotOf(event) {
    const { left, top } = canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  /** The spot midway between the first two pointers, and how far apart they are. */
  function grip() {
    const [one, other = one] = pointers.values();
    return {
      middle: one.map((at, axis) => (at + other[axis]) / 2),
      span: Math.hypot(one[0] - other[0], one[1] - other[1]),
    };
  }

  canvas.onwheel = event => {
    event.preventDefault();
    // A pinch on a touchpad comes as small turns of the wheel, with Control held.
    const pixels = event.deltaY * WHEEL_UNITS[event.deltaMode] * (event.ctrlKey ? 4 : 1);
    camera.zoom(Math.exp(-WHEEL_RATE * clamp(pixels, -MOST_WHEEL, MOST_WHEEL)), spotOf(event));
  };

  canvas.onpointerdown = event => {
    if (event.button) return;
    pointers.set(event.pointerId, spotOf(event));
    travel = pointers.size > 1 ? Infinity : 0;
    if (event.isTrusted) canvas.setPointerCapture(event.pointerId);
  };

  canvas.onpointermove = event => {
    if (!pointers.has(event.pointerId)) return;
    const before = grip();
    pointers.set(event.pointerId, spotOf(event));
    const after = grip();
    const shift = before.middle.map((at, axis) => at - after.middle[axis]);
    travel += Math.hypot(...shift);
    camera.pan(shift);
    if (before.span && after.span) camera.zoom(after.span / before.span, after.middle);
  };

  canvas.onpointerup = canvas.onpointercancel = event => {
    const isClick = pointers.delete(event.pointerId) && event.type === "pointerup" && travel < SLIP;
    if (isClick) onPick(camera.toMap(spotOf(event)));
  };
}

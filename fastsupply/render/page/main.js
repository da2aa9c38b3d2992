// Joins the map to the panels: what is selected, and what each button and key does.

const KEY_PAN = 80; // pixels
const BUTTON_ZOOM = 1.5;
const FINGER = 9; // pixels within which a click from far off finds a counter
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const occupied = Int32Array.from(stacks.keys());
const search = byId("search");
let selectedUnit = null;
let listedFor = ""; // the query that the list answers

/** The marks for a selected hex, and for the counter, path and obstacles of a unit in it. */
function marksFor(hex, unit) {
  const at = (kind, hexes) => ({
    ...data.selection[kind],
    hexes: Int32Array.from(new Set(hexes.filter(isShown))).sort(),
  });
  const points = placesTo(unit?.path ?? -1).map(pointOf);
  const lines = [];
  points.slice(1).forEach((end, step) => {
    const start = points[step];
    const span = spanOf(start, end);
    const length = Math.hypot(...span);
    const along = (point, share) => point.map((at, axis) => at + share * span[axis]);
    const kind = length < data.longestStep ? "step" : "jump";
    const spare = step === points.length - 2 && length ? data.stopShort / length : 0; // keep off the unit's name
    if (lines.at(-1)?.kind !== kind)
      lines.push({ ...data.selection.step, ...data.selection[kind], kind, line: [start] });
    if (span[0] !== end[0] - start[0]) {
      lines.at(-1).line.push(along(start, 0.6)); // it leaves by one edge, and comes back by the other
      lines.push({ ...lines.at(-1), line: [along(end, -0.6)] });
    }
    lines.at(-1).line.push(along(end, -spare));
  });
  const named = (unit?.named ?? []).map(([, each]) => each);
  const marks = [...lines, at("named", named), at("blocker", unit?.blockers ?? []), at("selected", [hex])];
  return [...marks.map(item => ({ ...item, group: "path" })), ...raised(unit)];
}

/** What draws a unit's stack with that unit on top. There is nothing if it lies on top already. */
function raised(unit) {
  const face = data.faces[unit?.index];
  if (!face) return [];
  const parts = face.parts.map(number => data.counterParts[number]);
  return [...parts, ...face.name].map(item => ({ group: "unit names", ...item, hexes: [unit.hex] }));
}

function choose(hex, unit) {
  selectedUnit = unit;
  camera.mark(hex === null && !unit ? [] : marksFor(hex, unit));
  showAccount(unit, each => camera.goTo(each));
}

/** Select a hex, a unit, both or neither. The unit leads its stack, in the panel as on the map. */
function select(hex, unit = stacks.get(hex)?.[0] ?? null) {
  const others = (stacks.get(hex) ?? []).filter(other => other !== unit);
  showStack(hex, unit ? [unit, ...others] : [], other => choose(hex, other));
  choose(hex, unit);
  showTab(camera.selection.length ? "selection" : "units");
}

function findHex(hex, unit) {
  if (hex !== null) camera.goTo(hex);
  select(hex, unit);
}

const findUnit = unit => findHex(isShown(unit.hex) ? unit.hex : null, unit);

function pick(point) {
  const counter = camera.scale < data.finestScale ? nearest(occupied, point, FINGER / camera.scale) : null;
  const hex = counter ?? nearest(numbers.hexes, point, grid.radius);
  select(hex, selectedUnit?.hex === hex ? selectedUnit : undefined); // a click takes the counter that is seen
}

function refreshList() {
  listedFor = search.value;
  showList(search.value, { findUnit, findHex });
  markCurrent(selectedUnit);
}

function clear() {
  const wasInPanel = byId("chosen").contains(document.activeElement);
  select(null);
  if (wasInPanel) camera.canvas.focus();
}

/** Move the focus among the search box and the rows under it. It says whether the key was one for that. */
function moveInList({ key, target }) {
  const list = byId("list");
  const isRow = target.parentNode === list;
  const moves = isRow
    ? {
        ArrowDown: target.nextSibling ?? target,
        ArrowUp: target.previousSibling ?? search,
        Home: list.firstChild,
        End: list.lastChild,
      }
    : { ArrowDown: target === search && list.firstChild };
  if (!moves[key]) return false;
  showTab("units");
  moves[key].focus();
  return true;
}

function actionFor({ key, target, shiftKey }) {
  if (target === search) return null;
  if (key in ARROWS) return () => camera.pan(ARROWS[key].map(way => way * KEY_PAN * (shiftKey ? 4 : 1)));
  if (key === "Enter" && target === camera.canvas) return () => pick(camera.centre);
  const zoomIn = () => camera.zoom(BUTTON_ZOOM);
  return {
    "+": zoomIn,
    "=": zoomIn,
    "-": () => camera.zoom(1 / BUTTON_ZOOM),
    0: () => camera.fit(),
    "/": () => search.select(),
  }[key];
}

showLegend(() => camera.repaint());
const camera = new Camera(byId("map"));
followGestures(camera, pick);
followOverflow();
ignoreStrayClicks();

document.onkeydown = event => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") return clear();
  const action = actionFor(event);
  if (moveInList(event)) event.preventDefault();
  else if (action) {
    event.preventDefault();
    action();
  }
};
search.oninput = () => {
  refreshList();
  showTab("units");
};
// After Back, a browser may fill or empty the box without an input event.
addEventListener("pageshow", () => search.value === listedFor || refreshList());
byId("find").onsubmit = event => {
  event.preventDefault();
  byId("list").firstChild?.click();
  if (byId("list").firstChild) camera.canvas.focus({ focusVisible: false });
};
byId("in").onclick = () => camera.zoom(BUTTON_ZOOM);
byId("out").onclick = () => camera.zoom(1 / BUTTON_ZOOM);
byId("fit").onclick = () => camera.fit();
byId("clear").onclick = clear;
for (const tab of document.querySelectorAll("nav button")) tab.onclick = () => showTab(tab.dataset.tab);

refreshList();
const focused = unitNumbered.get(data.focus);
if (focused) {
  select(isShown(focused.hex) ? focused.hex : null, focused);
  if (camera.scale < data.finestScale && isShown(focused.hex)) camera.goTo(focused.hex);
}

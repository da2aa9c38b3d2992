// What every panel needs because it scrolls, or because a click changes what is in it.

const DOUBLE_TAP = { time: 400, distance: 24 }; // in milliseconds and pixels

/** Mark each panel that goes on below its edge. A phone hides its scroll bars, so the style sheet says so in words. */
function followOverflow() {
  const panels = document.querySelectorAll(".scrolls");
  const mark = () => {
    for (const panel of panels)
      panel.classList.toggle("more", panel.scrollHeight - panel.clientHeight - panel.scrollTop > 8);
  };
  const sizes = new ResizeObserver(mark);
  for (const panel of panels) sizes.observe(panel);
  new MutationObserver(mark).observe(document.body, { subtree: true, childList: true, attributeFilter: ["open"] });
  document.addEventListener("scroll", mark, true);
}

/** If the first half of a double click puts another control under the pointer, the second half does not press it. */
function ignoreStrayClicks() {
  let first = null;
  const controlOf = ({ target }) => target.closest("button, summary, label, canvas");

  // Not every phone counts taps in `detail`.
  const isSecondTap = event =>
    first.pointerType !== "mouse" &&
    event.timeStamp - first.timeStamp < DOUBLE_TAP.time &&
    Math.hypot(event.clientX - first.clientX, event.clientY - first.clientY) < DOUBLE_TAP.distance;

  function stopIfStray(event) {
    if (!event.detail) return; // a key or a script made it
    if (first && (event.detail > 1 || isSecondTap(event)) && controlOf(event) !== controlOf(first)) {
      event.preventDefault();
      event.stopPropagation();
    } else if (event.type === "click") first = event;
  }

  for (const type of ["mousedown", "click"]) document.addEventListener(type, stopIfStray, true);
}

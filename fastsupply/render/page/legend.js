// The legend and the boxes under it, with which the reader hides things.

const SAMPLE = 28; // the side of an entry's picture, in CSS pixels

function paintSample(canvas, marks) {
  const side = Math.round(SAMPLE * devicePixelRatio);
  const scale = side / (2 * grid.radius + 6);
  const pen = newPen(Object.assign(canvas, { width: side, height: side }));
  pen.setTransform(scale, 0, 0, scale, side / 2, side / 2);
  Array.from(stamping(pen, marks, [[0, 0]]));
}

function showLegend(onChange) {
  function setShown(key, isOn) {
    if (hidden.has(key) !== isOn) return;
    if (isOn) hidden.delete(key);
    else hidden.add(key);
    onChange();
  }

  data.legend.forEach(({ words, marks }, key) => {
    const sample = element("canvas");
    paintSample(sample, marks);
    onPixelRatio.push(() => paintSample(sample, marks));
    const button = element("button", { title: "Hide or show this" }, sample, words);
    button.setAttribute("aria-pressed", true);
    button.onclick = () => {
      setShown(key, hidden.has(key));
      button.setAttribute("aria-pressed", !hidden.has(key));
    };
    byId("legend").append(button);
  });

  for (const name of new Set(data.groups.filter(group => group.items.length).map(group => layerOf(group.name)))) {
    const box = element("input", { type: "checkbox", checked: true, autocomplete: "off" });
    box.onchange = () => setShown(name, box.checked);
    addEventListener("pageshow", box.onchange); // after Back, a browser may set a box without a change event
    byId("layers").append(element("label", {}, box, name));
  }
}

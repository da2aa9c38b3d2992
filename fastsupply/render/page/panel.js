// All that is said in words: the selection, the list of units and the legend. Text is only ever set as text.

const ROWS_AT_ONCE = 400;
const FACT_ORDER = ["Terrain", "Routes", "Hexsides", "Supply", "Legs", "Marks"];
const GAP = "\u2003"; // between the columns of an explanation
const byId = id => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** The units in each hex, with those that are cut off first. */
const stacks = new Map();
for (const unit of data.units.filter(unit => unit.hex >= 0)) {
  if (!stacks.has(unit.hex)) stacks.set(unit.hex, []);
  stacks.get(unit.hex).push(unit);
}

function unitRow(unit, where, onclick) {
  const words = { enemy: unit.side, "on the map": unit.side }[unit.state] ?? unit.state;
  const state = element("span", { className: "state" }, words);
  state.dataset.state = unit.state;
  const parts = [
    element("span", { className: "name" }, unit.id),
    " ",
    element("span", { className: "where" }, where),
    " ",
    state,
  ];
  return element("button", { className: "row", onclick, unit }, ...parts);
}

function hexFacts(hex) {
  const facts = data.facts.filter(fact => holds(fact.hexes, hex));
  const list = element("dl");
  const add = (heading, words) => list.append(element("dt", {}, heading), element("dd", {}, words));
  for (const heading of FACT_ORDER) {
    const words = facts
      .filter(fact => fact.heading === heading)
      .map(fact => fact.words)
      .join(", ");
    if (words || (heading === "Legs" && facts.some(fact => fact.heading === "Supply"))) add(heading, words || "none");
  }
  if (data.overlay) add(data.overlay.caption, data.overlay.words[data.overlay.places[firstFrom(numbers.hexes, hex)]]);
  return list;
}

function accountLine({ text, folded }) {
  const spaced = text.trim().replace(/ {2,}/g, GAP);
  if (folded === undefined) return element("p", { className: text.startsWith(" ") ? "inner" : "" }, spaced);
  const names = placesTo(folded).map(place => place.name);
  const summary = element("summary", {}, `${spaced}${GAP}${names[0]} … ${names.at(-1)}`);
  return element("details", {}, summary, element("p", {}, names.join(" ")));
}

/** How a unit traces supply, or why it cannot. */
function account(unit, goTo) {
  const place = unit.hex < 0 ? " is off the map" : "";
  const box = element(
    "div",
    { className: "account" },
    element("p", {}, element("b", {}, unit.heading ?? `${unit.id} (${unit.side})${place}`)),
  );
  box.append(...(unit.lines ?? []).map(accountLine));
  if (unit.named?.length) {
    const links = unit.named.map(([label, hex]) =>
      element("button", { onclick: () => goTo(hex), disabled: !isShown(hex) }, label),
    );
    box.append(
      element(
        "details",
        { className: "named", open: links.length <= 12 },
        element("summary", {}, "Go to a hex that it names"),
        ...links,
      ),
    );
  }
  if (unit.facts.length) box.append(element("p", { className: "facts" }, unit.facts.join("; ")));
  return box;
}

/** Describe a hex and its stack, with one unit's account open. Either may be null. */
function showSelection(hex, chosen, { choose, goTo }) {
  const parts = hex === null ? [] : [element("h2", {}, `Hex ${labelOf(hex)}`), hexFacts(hex)];
  for (const unit of stacks.get(hex) ?? (chosen ? [chosen] : [])) {
    parts.push(unitRow(unit, "", () => choose(unit)));
    if (unit === chosen) parts.push(account(unit, goTo));
  }
  byId("answer").replaceChildren(...parts);
  byId("clear").hidden = !parts.length;
  markCurrent(chosen);
}

function markCurrent(chosen) {
  for (const row of document.querySelectorAll(".row")) row.setAttribute("aria-current", row.unit === chosen);
}

/** As names are matched everywhere: letter case, accents and the ways to join words do not matter. */
const simplified = text =>
  text
    .normalize("NFD")
    .replace(/\p{M}/gu, "")
    .toUpperCase() // so that ß matches ss
    .toLowerCase()
    .replace(/[-_\s]+/g, " ")
    .trim();

/** The units that have every word of a query. One whose whole id it is comes first. */
function matching(query) {
  const wanted = simplified(query);
  const words = wanted.split(" ");
  const found = data.units.filter(unit => {
    unit.text ??= simplified([unit.id, unit.side, unit.state, labelOf(unit.hex)].join(" "));
    return words.every(word => unit.text.includes(word));
  });
  const rank = unit => (simplified(unit.id) === wanted ? 0 : simplified(unit.id).includes(wanted) ? 1 : 2);
  return wanted ? found.sort((one, other) => rank(one) - rank(other)) : found;
}

/** List the hex and the units that a query names. Only the first row is a stop for Tab; the arrows reach the rest. */
function showList(query, { findUnit, findHex }) {
  const units = matching(query);
  const hex = query.trim() ? hexLabelled(query) : null;
  const list = byId("list");
  const addRows = start => {
    const rows = units.slice(start, start + ROWS_AT_ONCE).map(unit => {
      const where = unit.hex < 0 && unit.state === "enemy" ? "off the map" : labelOf(unit.hex);
      return unitRow(unit, where, () => findUnit(unit));
    });
    if (start + ROWS_AT_ONCE < units.length) {
      const more = element("button", { className: "row" }, `Show more (${units.length - start - ROWS_AT_ONCE} left)`);
      more.onclick = () => {
        more.remove();
        addRows(start + ROWS_AT_ONCE)[0].focus();
      };
      rows.push(more);
    }
    for (const row of rows) row.tabIndex = -1;
    list.append(...rows);
    return rows;
  };
  list.replaceChildren();
  addRows(0);
  if (hex !== null) {
    const row = element(
      "button",
      { className: "row", tabIndex: -1, onclick: () => findHex(hex) },
      `Go to hex ${labelOf(hex)}`,
    );
    if (units.length && simplified(units[0].id) === simplified(query)) list.firstChild.after(row);
    else list.prepend(row);
  }
  if (list.firstChild) list.firstChild.tabIndex = 0;
  const total = `${data.units.length} ${data.units.length === 1 ? "unit" : "units"}`;
  byId("count").textContent = !query.trim()
    ? total
    : list.firstChild
      ? `${units.length} of ${total}`
      : "No unit or hex here matches that.";
  byId("units").scrollTop = 0;
}

function sample(marks) {
  const side = Math.round(28 * devicePixelRatio);
  const scale = side / (2 * grid.radius + 6);
  const canvas = element("canvas", { width: side, height: side });
  const pen = newPen(canvas);
  pen.setTransform(scale, 0, 0, scale, side / 2, side / 2);
  Array.from(stamping(pen, marks, [[0, 0]]));
  return canvas;
}

/** Each entry of the legend, and each layer, can be switched off. */
function showLegend(onChange) {
  const toggle = key => {
    if (!hidden.delete(key)) hidden.add(key);
    onChange();
    return !hidden.has(key);
  };
  data.legend.forEach(({ words, marks }, key) => {
    const button = element("button", { title: "Hide or show this" }, sample(marks), words);
    button.setAttribute("aria-pressed", true);
    button.onclick = () => button.setAttribute("aria-pressed", toggle(key));
    byId("legend").append(button);
  });
  for (const { name } of data.groups.filter(group => group.items.length)) {
    const box = element("input", { type: "checkbox", checked: true, onchange: () => toggle(name) });
    byId("layers").append(element("label", {}, box, name));
  }
}

/** A small screen has room for one panel at a time. */
function showTab(name) {
  document.body.dataset.tab = name;
  for (const tab of document.querySelectorAll("nav button")) tab.setAttribute("aria-pressed", tab.dataset.tab === name);
}

// All that is said in words: the selection, the list of units and the legend. Text is only ever set as text.

const ROWS_AT_ONCE = 400;
const FACT_ORDER = ["Terrain", "Routes", "Hexsides", "Links", "Supply", "Legs", "Marks"];
const GAP = "\u2003"; // between the columns of an explanation
const byId = id => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** The units in each hex, from the top of its stack down. */
const unitNumbered = new Map(data.units.map(unit => [unit.index, unit]));
const stacks = new Map(data.stacks.map(([hex, units]) => [hex, units.map(index => unitNumbered.get(index))]));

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

/** Describe a hex, which may be null, and list some units under it. */
function showStack(hex, units, choose) {
  byId("place").replaceChildren(...(hex === null ? [] : [element("h2", {}, `Hex ${titleOf(hex)}`), hexFacts(hex)]));
  byId("stack").replaceChildren(...units.map(unit => unitRow(unit, "", () => choose(unit))));
  byId("stack").scrollTop = byId("chosen").scrollTop = 0;
  byId("clear").hidden = hex === null && !units.length;
}

/** The account lies below all the rows of the stack, so that none of them moves when another is chosen. */
function showAccount(unit, goTo) {
  byId("account").replaceChildren(...(unit ? [account(unit, goTo)] : []));
  markCurrent(unit);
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

/**
 * The units that a query finds, led by one whose whole id it is. A query that is a whole state or grade finds just
 * the units that have it, and those with it in their ids, so "supplied" does not find "unsupplied".
 */
function matching(query) {
  const wanted = simplified(query);
  const words = wanted.split(" ");
  for (const unit of data.units) {
    unit.phrases ??= [unit.side, unit.state, labelOf(unit.hex), placeNames.get(unit.hex) ?? "", ...unit.terms].map(simplified);
    unit.text ??= [simplified(unit.id), ...unit.phrases].join(" ");
  }
  const isPhrase = wanted && data.units.some(unit => unit.phrases.includes(wanted));
  const found = data.units.filter(unit =>
    isPhrase
      ? unit.phrases.includes(wanted) || simplified(unit.id).includes(wanted)
      : words.every(word => unit.text.includes(word)),
  );
  const rank = unit => (simplified(unit.id) === wanted ? 0 : simplified(unit.id).includes(wanted) ? 1 : 2);
  return wanted ? found.sort((one, other) => rank(one) - rank(other)) : found;
}

/** List the hex and the units that a query names. Only the first row is a stop for Tab; the arrows reach the rest. */
function showList(query, { findUnit, findHex }) {
  const units = matching(query);
  const place = data.placeNames.find(([name]) => simplified(name) === simplified(query));
  const hex = query.trim() ? (place?.[1] ?? hexLabelled(query)) : null;
  const list = byId("list");
  const addRows = start => {
    const rows = units.slice(start, start + ROWS_AT_ONCE).map(unit => {
      const where = unit.hex < 0 && unit.state === "enemy" ? "off the map" : titleOf(unit.hex);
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
      `Go to hex ${titleOf(hex)}`,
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

/** A small screen has room for one panel at a time. */
function showTab(name) {
  document.body.dataset.tab = name;
  for (const tab of document.querySelectorAll("nav button")) tab.setAttribute("aria-pressed", tab.dataset.tab === name);
}

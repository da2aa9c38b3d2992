// The map's data and geometry. A hex is its flat index, and a point is [x, y] in the map's own pixels.

const data = JSON.parse(document.getElementById("data").textContent);
const { grid } = data;
const LINE_GAP = 1.5 * grid.radius; // between columns of flat-topped hexes, or rows of pointed ones
const HEX_GAP = Math.sqrt(3) * grid.radius; // along such a line

/** Rising hexes, from the lengths of the gaps and runs among them. */
function unpack(runs) {
  const hexes = [];
  for (let at = 0, hex = 0; at < runs.length; at += 2) {
    hex += runs[at];
    for (const end = hex + runs[at + 1]; hex < end; hex++) hexes.push(hex);
  }
  return Int32Array.from(hexes);
}

for (const each of [...data.groups.flatMap(group => group.items), ...data.facts]) each.hexes = unpack(each.runs);

/** The position of the first of some rising hexes that is not below this one. */
function firstFrom(hexes, hex) {
  let low = 0;
  let high = hexes.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (hexes[middle] < hex) low = middle + 1;
    else high = middle;
  }
  return low;
}

const holds = (hexes, hex) => hexes[firstFrom(hexes, hex)] === hex;
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

function centreOf(hex) {
  const row = Math.floor(hex / grid.columns);
  const column = hex % grid.columns;
  const line = grid.flatTop ? column : row;
  const along = grid.flatTop ? row : column;
  const across = LINE_GAP * line;
  const down = HEX_GAP * (along + ((line + grid.shifted) & 1) / 2);
  return [grid.origin[0] + (grid.flatTop ? across : down), grid.origin[1] + (grid.flatTop ? down : across)];
}

/** The rows and columns of every hex that could draw in a box. A route runs on into the next hex. */
function cellsIn([left, top, right, bottom]) {
  const [wide, tall] = grid.flatTop ? [LINE_GAP, HEX_GAP] : [HEX_GAP, LINE_GAP];
  const span = (from, to, gap, count) => [
    Math.max(Math.floor(from / gap) - 1, 0),
    Math.min(Math.ceil(to / gap) + 1, count - 1),
  ];
  return {
    rows: span(top - grid.origin[1], bottom - grid.origin[1], tall, grid.rows),
    columns: span(left - grid.origin[0], right - grid.origin[0], wide, grid.columns),
  };
}

/** The positions, among some rising hexes, of those in these rows and columns. */
function positionsIn(hexes, { rows, columns }) {
  const found = [];
  for (let row = rows[0]; row <= rows[1] && hexes.length; row++) {
    const start = row * grid.columns;
    for (let at = firstFrom(hexes, start + columns[0]); hexes[at] <= start + columns[1]; at++) found.push(at);
  }
  return found;
}

/** The hexes of some items of text, rising, with their words. */
function mergedWords(items) {
  const [hexes, words] = [items.flatMap(item => Array.from(item.hexes)), items.flatMap(item => item.words)];
  const order = [...hexes.keys()].sort((first, second) => hexes[first] - hexes[second]);
  return { hexes: order.map(at => hexes[at]), words: order.map(at => words[at]) };
}

// The label of every hex that is shown. They come as an item for each colour.
const numbers = mergedWords(data.groups.find(group => group.name === "hex numbers").items);
const isShown = hex => holds(numbers.hexes, hex);
const labelOf = hex => (isShown(hex) ? numbers.words[firstFrom(numbers.hexes, hex)] : "");

const placeNames = new Map(data.placeNames.map(([name, hex]) => [hex, name]).reverse());
const titleOf = hex => labelOf(hex) + (placeNames.has(hex) ? ` (${placeNames.get(hex)})` : "");

/** The one of some hexes whose centre is nearest to a point, if any is within reach of it. */
function nearest(hexes, [x, y], reach) {
  let best = null;
  for (const at of positionsIn(hexes, cellsIn([x - reach, y - reach, x + reach, y + reach]))) {
    const [centreX, centreY] = centreOf(hexes[at]);
    const distance = Math.hypot(centreX - x, centreY - y);
    if (distance <= reach) [best, reach] = [hexes[at], distance];
  }
  return best;
}

/** Letter case and leading zeros do not matter, so 12.46 and 1246 are other ways to write 012046. */
function hexLabelled(text) {
  const plain = label => label.toUpperCase().replace(/(^|\D)0+(?=\d)/g, "$1");
  const dotted = label => label.slice(0, label.length / 2) + "." + label.slice(label.length / 2);
  const wanted = plain(text.trim());
  const mayBeHalves = /^\d+\.\d+$/.test(wanted) && /^\d+$/.test(numbers.words[0]);
  const at = numbers.words.findIndex(label => plain(mayBeHalves ? dotted(label) : label) === wanted);
  if (at >= 0) return numbers.hexes[at];
  const second = data.secondLabels.find(([label]) => plain(label) === wanted); // where two sheets overlap
  if (second) return second[1];
  return /^(\d\d)+$/.test(text.trim()) ? hexLabelled(dotted(text.trim())) : null;
}

/** The places of a path, from its source to this node of the tree. Each has one hex, or the two banks of a hexside. */
function placesTo(node) {
  const places = [];
  for (; node >= 0; node = data.tree[node][0]) {
    const [name, ...hexes] = data.places[data.tree[node][1]];
    places.push({ name, hexes });
  }
  return places.reverse();
}

function pointOf({ hexes }) {
  const [first, last] = [centreOf(hexes[0]), centreOf(hexes.at(-1))];
  return spanOf(first, last).map((length, axis) => first[axis] + length / 2);
}

/** From one point to another. From edge to edge of a map that wraps, that is a step across the seam. */
function spanOf(start, end) {
  const [across, down] = [end[0] - start[0], end[1] - start[1]];
  return [[across - grid.girth, across + grid.girth].find(it => Math.hypot(it, down) < data.longestStep) ?? across, down];
}

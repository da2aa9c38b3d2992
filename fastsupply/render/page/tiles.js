// The map is painted in tiles, a little in each frame. A pan or a zoom only copies tiles, so it never waits for them.

const TILE = 256; // in the screen's own pixels
const MOST_TILES = 150; // past this, a sheet forgets those that are out of view
const SMALLEST_TEXT = 4; // in CSS pixels
const SMALLEST_COUNTER = 0.2; // as a scale; from further off, counters are drawn larger than their hexes
const BATCH = 40; // shapes in one path, since the time to fill one grows faster than its length
const TABLE = "#e9e9e6"; // round the map
const GROWING = new Set(["units", "path"]);
const STACK_GROUPS = new Set(["units", "unit names"]);
const layerOf = group => (STACK_GROUPS.has(group) ? "units" : group);

/** What the reader has switched off: layers by name, and the legend's entries by number. */
const hidden = new Set();

/** Draw each mark of a symbol at each point. It yields now and then, so that its caller can stop for a frame. */
function* stamping(pen, marks, points, growth = 1, thinnest = 0) {
  for (const { points: corners, fill, stroke, width, opacity } of marks) {
    Object.assign(pen, { globalAlpha: opacity, lineWidth: Math.max(width * growth, thinnest) });
    if (fill) pen.fillStyle = fill;
    if (stroke) pen.strokeStyle = stroke;
    // Neighbouring hexes must be filled at once, or seams would show between them.
    const batch = stroke ? BATCH : points.length;
    for (let first = 0; first < points.length; first += batch) {
      pen.beginPath();
      for (const [x, y] of points.slice(first, first + batch)) {
        pen.moveTo(x + corners[0] * growth, y + corners[1] * growth);
        for (let at = 2; at < corners.length; at += 2)
          pen.lineTo(x + corners[at] * growth, y + corners[at + 1] * growth);
      }
      if (fill) pen.fill();
      if (stroke) pen.stroke();
    }
    yield;
  }
  pen.globalAlpha = 1;
}

function newPen(canvas, options) {
  return Object.assign(canvas.getContext("2d", options), { lineCap: "round", lineJoin: "round", textAlign: "center" });
}

/** Draw all that lies in a box of the map. Each of a selection's items names the group that it is drawn with. */
function* painting(pen, [left, top, right, bottom], { scale, selection }) {
  const growth = Math.max(SMALLEST_COUNTER / scale, 1);
  const spill = grid.radius * (growth - 1);
  const isNear = scale >= data.finestScale;
  const cellsWithin = reach => cellsIn([left - reach, top - reach, right + reach, bottom + reach]);
  const ownCells = cellsWithin(spill);
  const restacked = selection.find(item => STACK_GROUPS.has(item.group))?.hexes[0]; // the selection draws this stack
  for (const { name, items } of data.groups) {
    if (hidden.has(layerOf(name))) continue;
    const added = selection.filter(item => item.group === name);
    for (const item of [...items, ...added]) {
      const isTooSmall =
        name === "hex numbers" ? item.size * scale < SMALLEST_TEXT : (item.fine || item.words) && !isNear;
      if (isTooSmall || (item.coarse && isNear) || hidden.has(item.key)) continue;
      if (item.line) {
        const marks = item.marks.map(mark => ({ ...mark, points: item.line.flat(), width: mark.width * growth }));
        yield* stamping(pen, marks, [[0, 0]]);
        continue;
      }
      const replaced = STACK_GROUPS.has(name) && !added.includes(item) ? restacked : undefined;
      const cells = item.reach ? cellsWithin(item.reach) : ownCells;
      const positions = positionsIn(item.hexes, cells).filter(at => item.hexes[at] !== replaced);
      const points = positions.map(at => centreOf(item.hexes[at]));
      if (!points.length) continue;
      if (item.words) {
        Object.assign(pen, { font: `${item.size}px Helvetica, Arial, sans-serif`, fillStyle: item.colour });
        points.forEach(([x, y], n) => pen.fillText(item.words[positions[n]], x + item.at[0], y + item.at[1]));
      } else {
        yield* stamping(pen, item.marks, points, GROWING.has(name) ? growth : 1, 0.45 / scale);
      }
    }
  }
}

/** The map at one scale and with one selection's marks, as far as it has been painted. */
class Sheet {
  constructor(scale, selection = []) {
    this.scale = scale;
    this.selection = selection;
    this.density = scale * devicePixelRatio;
    this.tiles = new Map(); // the finished ones
    this.unfinished = null;
  }

  /** The [column, row] of each tile that covers part of the map in a box, from the middle outward. */
  covering([left, top, right, bottom]) {
    const tile = at => Math.floor((at * this.density) / TILE);
    const found = [];
    for (let row = tile(Math.max(top, 0)); row <= tile(Math.min(bottom, grid.extent[1])); row++) {
      for (let column = tile(Math.max(left, 0)); column <= tile(Math.min(right, grid.extent[0])); column++)
        found.push([column, row]);
    }
    const distance = ([column, row]) => Math.hypot(column - tile((left + right) / 2), row - tile((top + bottom) / 2));
    return found.sort((one, other) => distance(one) - distance(other));
  }

  lacking(box) {
    return this.covering(box).find(place => !this.tiles.has(String(place)));
  }

  *paintingTile([column, row]) {
    const canvas = Object.assign(document.createElement("canvas"), { width: TILE, height: TILE });
    const pen = newPen(canvas, { willReadFrequently: true });
    const side = TILE / this.density;
    pen.fillStyle = TABLE;
    pen.fillRect(0, 0, TILE, TILE);
    pen.setTransform(this.density, 0, 0, this.density, -column * TILE, -row * TILE);
    for (const _ of painting(pen, [column * side, row * side, (column + 1) * side, (row + 1) * side], this)) {
      pen.getImageData(0, 0, 1, 1); // a canvas would otherwise put off the real work, and then do it all in one frame
      yield;
    }
    this.tiles.set(String([column, row]), canvas);
  }

  /** Paint what a box lacks until the time is up, and say whether it is now whole. */
  paint(box, deadline) {
    if (this.tiles.size > MOST_TILES) {
      const wanted = new Set(this.covering(box).map(String));
      this.tiles = new Map([...this.tiles].filter(([place]) => wanted.has(place)));
    }
    while (performance.now() < deadline) {
      if (!this.unfinished) {
        const place = this.lacking(box);
        if (!place) return true;
        this.unfinished = this.paintingTile(place);
      }
      if (this.unfinished.next().done) this.unfinished = null;
    }
    return !this.lacking(box);
  }

  /** Copy its tiles to a canvas that shows a box of the map at some density. */
  copyTo(pen, box, density) {
    const edge = (tile, start) => Math.round(tile * TILE * (density / this.density)) - Math.round(start * density);
    for (const [column, row] of this.covering(box)) {
      const tile = this.tiles.get(String([column, row]));
      const x = edge(column, box[0]);
      const y = edge(row, box[1]);
      if (tile) pen.drawImage(tile, x, y, edge(column + 1, box[0]) - x, edge(row + 1, box[1]) - y);
    }
  }
}

// Which part of the map the canvas shows, and which tiles it shows it with.

const CLOSEST = 4; // the greatest scale
const FRAME_BUDGET = 5; // milliseconds of a frame that may go on painting tiles
const SETTLING = 90; // milliseconds after a zoom before the map is painted afresh

const onPixelRatio = []; // what to call when the screen's pixels change size, as on a move to another monitor
let pixelRatio = null;

/** A browser does not always report the change, so each frame checks for it too. */
function followPixelRatio() {
  if (pixelRatio === devicePixelRatio) return;
  pixelRatio = devicePixelRatio;
  matchMedia(`(resolution: ${pixelRatio}dppx)`).addEventListener("change", followPixelRatio, { once: true });
  for (const callback of onPixelRatio) callback();
}
followPixelRatio();

class Camera {
  selection = [];
  zoomedAt = 0;
  isDue = false; // a frame has been asked for
  isStale = true; // the canvas shows an older view

  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d", { alpha: false });
    this.measure();
    this.fit();
    this.repaint();
    new ResizeObserver(() => this.resize()).observe(canvas);
    onPixelRatio.push(() => {
      this.repaint();
      this.resize();
    });
  }

  measure() {
    const { width, height } = this.canvas.getBoundingClientRect();
    this.size = [Math.max(width, 1), Math.max(height, 1)];
    this.wholeScale = Math.min(this.size[0] / grid.extent[0], this.size[1] / grid.extent[1], CLOSEST / 2);
  }

  resize() {
    const wasWhole = this.scale === this.wholeScale;
    this.measure();
    [this.canvas.width, this.canvas.height] = this.size.map(side => Math.ceil(side * devicePixelRatio));
    this.moveTo(this.centre, wasWhole ? this.wholeScale : this.scale);
    this.draw();
  }

  /** The part of the map in view, as [left, top, right, bottom]. */
  get box() {
    return [...this.toMap([0, 0]), ...this.toMap(this.size)];
  }

  toMap(spot) {
    return spot.map((at, axis) => this.centre[axis] + (at - this.size[axis] / 2) / this.scale);
  }

  toScreen(point) {
    return point.map((at, axis) => this.size[axis] / 2 + (at - this.centre[axis]) * this.scale);
  }

  moveTo(centre, scale = this.scale) {
    this.scale = clamp(scale, this.wholeScale / 2, CLOSEST);
    this.centre = centre.map((at, axis) => clamp(at, 0, grid.extent[axis]));
    this.isStale = true;
    this.askForFrame();
  }

  fit() {
    this.moveTo(
      grid.extent.map(side => side / 2),
      this.wholeScale,
    );
  }

  pan(shift) {
    this.moveTo(this.centre.map((at, axis) => at + shift[axis] / this.scale));
  }

  /** The spot on the canvas stays over the same point of the map. */
  zoom(factor, spot = this.size.map(side => side / 2)) {
    const point = this.toMap(spot);
    const scale = clamp(this.scale * factor, this.wholeScale / 2, CLOSEST);
    this.zoomedAt = performance.now();
    this.moveTo(
      point.map((at, axis) => at - (spot[axis] - this.size[axis] / 2) / scale),
      scale,
    );
  }

  /** Bring a hex to the middle, near enough to read its counter. */
  goTo(hex) {
    this.moveTo(centreOf(hex), Math.max(this.scale, 1.1));
  }

  /** Paint everything afresh. The old tiles stand in until there are new ones. */
  repaint() {
    this.backdrop = new Sheet(this.wholeScale); // it shows wherever the view has outrun the sharper tiles
    this.mark(this.selection);
  }

  /** Paint these marks of a selection along with the map. */
  mark(selection) {
    this.selection = selection;
    if (this.sheet?.tiles.size) this.standIn = this.sheet;
    const isAsBackdrop = this.scale * devicePixelRatio === this.backdrop.density && !selection.length;
    this.sheet = isAsBackdrop ? this.backdrop : new Sheet(this.scale, selection);
    this.isStale = true;
    this.askForFrame();
  }

  askForFrame() {
    this.canvas.setAttribute("aria-busy", true);
    if (!this.isDue) requestAnimationFrame(() => this.frame());
    this.isDue = true;
  }

  get isSharp() {
    return this.sheet.density === this.scale * devicePixelRatio;
  }

  frame() {
    followPixelRatio();
    const now = performance.now();
    const deadline = now + FRAME_BUDGET;
    this.isDue = false;
    if (!this.isSharp && now - this.zoomedAt > SETTLING) this.mark(this.selection);
    const before = this.sheet.tiles.size;
    const wasWhole = !this.sheet.lacking(this.box);
    const isWhole = this.isSharp && this.sheet.paint(this.box, deadline);
    const isDone = isWhole && this.backdrop.paint([0, 0, ...grid.extent], deadline);
    if (this.isStale || (!wasWhole && (isWhole || this.sheet.tiles.size !== before))) this.draw();
    if (isDone) this.canvas.setAttribute("aria-busy", false);
    else this.askForFrame();
  }

  draw() {
    const { pen, box, canvas } = this;
    const density = this.scale * devicePixelRatio;
    const sheets = [...new Set([this.sheet, this.standIn, this.backdrop])].filter(Boolean);
    // A sheet that is far more detailed than the view would have too many tiles to go through.
    const usable = sheets.filter(sheet => sheet.density < 8 * density);
    const firstWhole = usable.findIndex(sheet => !sheet.lacking(box));
    pen.fillStyle = TABLE;
    pen.fillRect(0, 0, canvas.width, canvas.height);
    pen.imageSmoothingEnabled = false; // it would take most of a frame where there is no graphics card
    for (const sheet of usable.slice(0, firstWhole + 1 || undefined).reverse()) sheet.copyTo(pen, box, density);
    this.isStale = false;
  }
}

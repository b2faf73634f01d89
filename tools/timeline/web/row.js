// One row of a chart: a name, and marks on a canvas.

const ROW_PADDING = 4;
const TRACK_GAP = 2;
const NARROWEST_MARK = 2;
// Requests that start closer than this are drawn as one band.
const CROWD_GAP = 4;
// Marks are cut this far outside the canvas, so that a cut end is not seen.
const OVERHANG = 10;

/** @typedef {{top: number, height: number, marks: Mark[]}} Line */

/**
 * Gives each mark the first line that is free when it starts, or else the one that is free soonest.
 * @type {(marks: Mark[], most: number) => Mark[][]}
 */
function spreadOverLines(marks, most) {
  /** @type {Mark[][]} */
  const lines = [];
  /** @type {number[]} */
  const busyTo = [];
  for (const mark of marks) {
    let line = busyTo.findIndex((to) => to < mark.from);
    if (line < 0) line = lines.length < most ? lines.push([]) - 1 : busyTo.indexOf(Math.min(...busyTo));
    lines[line].push(mark);
    busyTo[line] = Math.max(busyTo[line] || 0, mark.to);
  }
  return lines;
}

/**
 * Joins those of one style that overlap, so that they do not darken each other.
 * @type {(shades: Mark[]) => Mark[]}
 */
function mergeShades(shades) {
  /** @type {Map<string, Mark>} */
  const latest = new Map();
  return shades.sort((one, other) => one.from - other.from).filter((shade) => {
    const before = latest.get(shade.style);
    if (!before || before.to <= shade.from) return latest.set(shade.style, shade);
    before.to = Math.max(before.to, shade.to);
    return false;
  });
}

/**
 * The round times at which the axis has a tick.
 * @type {(view: View, width: number) => number[]}
 */
function ticksOf(view, width) {
  const room = 30 + 8 * seconds(view.to, view.span < 10 ? 3 : 0).length;
  const least = (view.span * room) / width;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) || 10);
  const ticks = [];
  for (let count = Math.ceil(view.from / step); count * step <= view.to; count++) ticks.push(count * step);
  return ticks;
}

class Row {
  /** @param {RowData} data @param {View} view @param {Element} parent */
  constructor({ name, marks, shades }, view, parent) {
    this.name = name;
    this.view = view;
    this.marks = marks.map(toMark).sort((one, other) => one.from - other.from);
    this.shades = mergeShades(shades.map(toMark));
    /** @type {Line[]} */
    this.lines = [];
    let top = ROW_PADDING;
    for (const track of Object.values(TRACKS)) {
      const own = this.marks.filter((mark) => STYLES[mark.style].track === track);
      for (const marks of spreadOverLines(own, track.lines)) {
        this.lines.push({ top, height: track.height, marks });
        top += track.height + TRACK_GAP;
      }
    }
    this.element = add(parent, "div", "", "row");
    add(this.element, "span", name);
    this.plot = add(this.element, "div", "", "plot");
    this.plot.style.minHeight = `${top + ROW_PADDING - TRACK_GAP}px`;
    this.canvas = /** @type {HTMLCanvasElement} */ (add(this.plot, "canvas"));
    this.width = 0;
    this.erase();
  }

  /** @param {number} time */
  toX(time) {
    return ((time - this.view.from) / this.view.span) * this.width;
  }

  /** @param {number} clientX */
  timeAt(clientX) {
    const { left, width } = this.plot.getBoundingClientRect();
    return this.view.from + ((clientX - left) / width) * this.view.span;
  }

  /** @param {Mark} mark */
  shows(mark) {
    return mark.to >= this.view.from && mark.from <= this.view.to;
  }

  /** @param {Mark} mark @param {{top: number, height: number}} line @returns {Box} */
  boxOf(mark, { top, height }) {
    const x = Math.max(this.toX(mark.from), -OVERHANG);
    const right = Math.min(this.toX(mark.to), this.width + OVERHANG);
    return { x, y: top, width: Math.max(right - x, NARROWEST_MARK), height };
  }

  /** Frees the canvas's memory. */
  erase() {
    this.canvas.width = this.canvas.height = 0;
  }

  draw() {
    const pen = new Pen(this.canvas);
    this.width = pen.width;
    pen.use("rule");
    for (const tick of ticksOf(this.view, this.width)) pen.box(Math.round(this.toX(tick)), 0, 1, pen.height);
    for (const shade of this.visible(this.shades)) {
      const { x, width } = this.boxOf(shade, { top: 0, height: 0 });
      const opacity = width > NARROWEST_MARK ? 0.14 : 0.8;
      pen.use(shade.style === "fault" ? "fault" : "bad", opacity).box(x, 0, width, pen.height);
    }
    for (const line of this.lines) this.drawLine(pen, line);
  }

  /**
   * The marks that are in view, less those that would only be drawn over another of their style.
   * @param {Mark[]} marks
   */
  visible(marks) {
    /** @type {Map<string, Mark>} */
    const latest = new Map();
    const grain = (NARROWEST_MARK * this.view.span) / this.width;
    return marks.filter((mark) => {
      if (!this.shows(mark)) return false;
      const before = latest.get(mark.style);
      if (before && mark.to < before.from + 1.5 * grain && mark.from >= before.from) return false;
      latest.set(mark.style, mark);
      return true;
    });
  }

  /** @param {Pen} pen @param {Line} line */
  drawLine(pen, line) {
    const isRecord = (/** @type {Mark} */ mark) => mark.style === "time left";
    if (line.marks.some(isRecord)) this.drawTimeLeft(pen, line, line.marks.filter(isRecord));
    const hasRequests = STYLES[line.marks[0].style].track === TRACKS.requests;
    const marks = hasRequests ? this.drawCrowds(pen, line) : this.visible(line.marks).filter((mark) => !isRecord(mark));
    const toX = this.toX.bind(this);
    marks.forEach((mark, index) => {
      const style = STYLES[mark.style];
      const box = this.boxOf(mark, line);
      style.paint(pen, box, mark, toX);
      if (!mark.label) return;
      const next = index + 1 < marks.length ? toX(marks[index + 1].from) : this.width;
      const x = Math.max(box.x, 0) + 6;
      const text = pen.fit(mark.label, Math.min(style.labelRunsOn ? next : box.x + box.width, this.width) - x - 4);
      if (!text) return;
      if (style.labelOnPaper) pen.use("paper").box(x - 2, box.y + box.height / 2 - 7, pen.measure(text) + 4, 14);
      pen.use(style.label || "ink").write(text, x, box.y + box.height / 2 + 1);
    });
  }

  /**
   * Draws each run of plain requests that are too close to tell apart as one box.
   * @param {Pen} pen @param {Line} line @returns {Mark[]} The marks in view that are still to be drawn.
   */
  drawCrowds(pen, line) {
    const marks = line.marks.filter((mark) => this.shows(mark));
    const grain = (CROWD_GAP * this.view.span) / this.width;
    const isShort = (/** @type {Mark} */ mark) => mark.to - mark.from < grain;
    const joins = (/** @type {Mark} */ mark, /** @type {Mark} */ next) =>
      isShort(mark) && isShort(next) && next.from - mark.from < grain;
    const apart = [];
    for (let first = 0, last = 0; first < marks.length; first = ++last) {
      while (last + 1 < marks.length && joins(marks[last], marks[last + 1])) last++;
      if (last === first) {
        apart.push(marks[first]);
        continue;
      }
      const [left, right] = [marks[first], marks[last]].map((mark) => Math.round(this.toX(mark.from)));
      pen.use("soft").box(left + 1, line.top + 1, right - left + 1, line.height - 2);
    }
    return apart;
  }

  /**
   * Each column of pixels shows the least time that was left in it, so a near miss shows at any zoom.
   * @param {Pen} pen @param {Line} line @param {Mark[]} records
   */
  drawTimeLeft(pen, { top, height }, records) {
    const shares = new Array(this.width).fill(Infinity);
    for (const { from, to, point } of records) {
      const [start, end, expiry] = [from, to, /** @type {number} */ (point)].map((time) => this.toX(time));
      for (let x = Math.max(Math.floor(start), 0); x < Math.min(end, this.width); x++) {
        shares[x] = Math.min(shares[x], (expiry - Math.min(x + 1, end)) / (expiry - start));
      }
    }
    pen.use("lease", 0.45);
    shares.forEach((share, x) => share < Infinity && pen.box(x, top + height * (1 - share), 1, height * share));
  }

  /**
   * The mark that a pointer means, if any is within `reach` pixels.
   * @param {number} clientX @param {number} clientY @param {number} reach
   */
  markAt(clientX, clientY, reach) {
    const plot = this.plot.getBoundingClientRect();
    const [x, y] = [clientX - plot.left, clientY - plot.top];
    const outside = (/** @type {number} */ at, /** @type {number} */ from, /** @type {number} */ size) =>
      Math.max(from - at, at - from - size, 0);
    /** @type {?Mark} */
    let nearest = null;
    let least = reach;
    for (const line of this.lines) {
      for (const mark of line.marks) {
        if (!this.shows(mark)) continue;
        const box = this.boxOf(mark, line);
        let distance = outside(x, box.x, box.width);
        // What is drawn as a point wins over a line that runs through it.
        const isPoint = box.width === NARROWEST_MARK || STYLES[mark.style].track === TRACKS.failures;
        if (isPoint) distance = Math.min(distance, Math.abs(x - box.x - box.width) - 4);
        distance += 4 * outside(y, box.y, box.height);
        if (distance < least) [nearest, least] = [mark, distance];
      }
    }
    return nearest;
  }

  /**
   * Where the mark is in the window.
   * @param {Mark} mark @returns {Box}
   */
  place(mark) {
    const plot = this.plot.getBoundingClientRect();
    const box = this.boxOf(mark, /** @type {Line} */ (this.lines.find((line) => line.marks.includes(mark))));
    const [left, right] = [box.x, box.x + box.width].map((x) => clamp(x, 0, plot.width));
    return { x: plot.left + left, y: plot.top + box.y, width: right - left, height: box.height };
  }
}

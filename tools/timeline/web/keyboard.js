// The keys that move through the marks of a chart, and those that move a view.

/** @type {(event: KeyboardEvent) => boolean} */
function isShortcutOfBrowser(event) {
  return event.ctrlKey || event.metaKey || event.altKey;
}

/** @type {(view: View, key: string) => void} */
function moveView(view, key) {
  // The chosen mark stays in its place, if it is in view.
  const { subject } = tip;
  const chosen = subject && subject.row.view === view && subject.row.shows(subject.mark) ? subject.mark : null;
  const around = chosen ? (Math.max(chosen.from, view.from) + Math.min(chosen.to, view.to)) / 2 : undefined;
  if (key === "+" || key === "=") view.zoom(0.5, around);
  if (key === "-") view.zoom(2, around);
  if (key === "0") view.showAll();
  if (key === "ArrowLeft") view.pan(-view.span / 5);
  if (key === "ArrowRight") view.pan(view.span / 5);
}

class Keyboard {
  /** @param {HTMLElement} chart @param {Row[]} rows */
  constructor(chart, rows) {
    this.rows = rows.filter((row) => row.marks.length > 0);
    /** @type {?{row: Row, mark: Mark}} */
    this.selected = null;
    // Where the reader is. Moving through rows keeps it.
    this.time = 0;
    if (this.rows.length === 0) return;
    chart.tabIndex = 0;
    chart.addEventListener("focus", () => chart.matches(":focus-visible") && this.enterRow(this.row));
    chart.addEventListener("blur", () => tip.hide());
    chart.addEventListener("keydown", (event) => {
      const pans = event.shiftKey && event.key.startsWith("Arrow");
      if (isShortcutOfBrowser(event) || pans || !this.press(event.key)) return;
      event.preventDefault();
    });
  }

  get row() {
    return this.selected ? this.selected.row : this.rows[0];
  }

  /** @param {Row} row @param {Mark} mark */
  select(row, mark, time = mark.from) {
    this.selected = { row, mark };
    this.time = time;
    if (!row.shows(mark)) row.view.pan(mark.from - (row.view.from + row.view.to) / 2);
    row.element.scrollIntoView({ block: "nearest" });
    tip.show(row, mark);
  }

  /**
   * Chooses the mark of the row's top line that is nearest to where the reader is.
   * @param {Row} row
   */
  enterRow(row) {
    const time = clamp(this.time, row.view.from, row.view.to);
    const distance = (/** @type {Mark} */ mark) => Math.max(mark.from - time, time - mark.to, 0);
    const nearest = row.lines[0].marks.reduce((best, mark) => (distance(mark) <= distance(best) ? mark : best));
    this.select(row, nearest, this.selected ? time : clamp(time, nearest.from, nearest.to));
  }

  /** @param {1|-1} direction @param {boolean} skipRoutine */
  step(direction, skipRoutine) {
    if (!this.selected) return this.enterRow(this.row);
    const { row, mark } = this.selected;
    // In the middle of a long mark, the next is the next from there.
    const started = row.marks.filter((each) => each.from <= this.time).length;
    let index = mark.from >= this.time ? row.marks.indexOf(mark) + direction : started - (direction < 0 ? 1 : 0);
    while (skipRoutine && row.marks[index] && STYLES[row.marks[index].style].routine) index += direction;
    if (row.marks[index]) this.select(row, row.marks[index]);
  }

  /**
   * Returns whether the key is one of the chart's.
   * @param {string} key
   */
  press(key) {
    const { row, rows, selected } = this;
    const changeRow = (/** @type {number} */ by) => this.enterRow(rows[rows.indexOf(row) + by] || row);
    /** @type {Record<string, () => void>} */
    const actions = {
      arrowup: () => changeRow(-1),
      arrowdown: () => changeRow(1),
      arrowleft: () => this.step(-1, false),
      arrowright: () => this.step(1, false),
      p: () => this.step(-1, true),
      n: () => this.step(1, true),
      home: () => this.select(row, row.marks[0]),
      end: () => this.select(row, row.marks[row.marks.length - 1]),
      enter: () => selected && row.view.showAround(selected.mark.from, selected.mark.to),
      escape: () => tip.hide(),
    };
    const action = actions[key.toLowerCase()];
    if (action) action();
    return Boolean(action);
  }
}

// The account of one mark, beside it. The page has one.

/** @type {(mark: Mark) => string} */
function timesOf({ from, to, style, point }) {
  const { ending } = STYLES[style];
  if (style === "time left") {
    return `at ${seconds(from)}; unless it is renewed, it expires at ${seconds(/** @type {number} */ (point))}`;
  }
  if (from === to) return `at ${seconds(from)}`;
  if (!ending) return `${seconds(from)} to ${seconds(to)} (${seconds(to - from)})`;
  const steps = [`sent ${seconds(from)}`, `${ending} ${seconds(to)}`];
  if (point !== null) steps.splice(point > to ? 2 : 1, 0, `at the server ${seconds(point)}`);
  return steps.join(", ");
}

/**
 * Whether some of the element is in the window, and below its scenario's axis.
 * @type {(element: Element) => boolean}
 */
function isUncovered(element) {
  const axis = /** @type {Element} */ (/** @type {Element} */ (element.closest("article")).querySelector("nav"));
  return isInWindow(element) && element.getBoundingClientRect().bottom > axis.getBoundingClientRect().bottom;
}

const tip = {
  /** @type {?{row: Row, mark: Mark, pointerX: ?number}} With no pointer, it was chosen and it stays. */
  subject: null,

  /** @param {Row} row @param {Mark} mark @param {?number} pointerX */
  show(row, mark, pointerX = null) {
    this.subject = { row, mark, pointerX };
    const text = `${row.name}: ${mark.text}\n${timesOf(mark)}`;
    // A screen reader would repeat it at each change.
    if (byId("tip").textContent !== text) byId("tip").textContent = text;
    this.place();
  },

  hide() {
    this.subject = null;
    this.place();
  },

  /** The pointer has left its mark, or the mark has moved from under it. */
  endHover() {
    if (this.subject && this.subject.pointerX !== null) this.hide();
  },

  place() {
    const { subject } = this;
    const [text, cursor] = [byId("tip"), byId("cursor")];
    text.hidden = cursor.hidden = !subject || !subject.row.shows(subject.mark) || !isUncovered(subject.row.plot);
    if (!subject || text.hidden) return;
    const { x, y, width, height } = subject.row.place(subject.mark);
    cursor.style.cssText = `left: ${x}px; top: ${y}px; width: ${width}px; height: ${height}px`;
    const { clientWidth, clientHeight } = document.documentElement;
    const [margin, gap] = [4, 14];
    const middle = subject.pointerX === null ? x + width / 2 : subject.pointerX;
    const below = y + height + gap;
    const top = below + text.offsetHeight + margin <= clientHeight ? below : y - gap - text.offsetHeight;
    text.style.left = `${clamp(middle - text.offsetWidth / 2, margin, clientWidth - text.offsetWidth - margin)}px`;
    text.style.top = `${Math.max(top, margin)}px`;
  },
};

// The stretch of time that a scenario shows, and its form in the address.

const NARROWEST_VIEW = 0.02;

class View {
  /** @param {number} end @param {() => void} onChange */
  constructor(end, onChange) {
    this.end = end;
    this.onChange = onChange;
    this.from = 0;
    this.to = end;
  }

  get span() {
    return this.to - this.from;
  }

  /** @param {number} from @param {number} to */
  show(from, to) {
    const span = Math.min(Math.max(to - from, NARROWEST_VIEW), this.end);
    this.from = clamp(from, 0, this.end - span);
    this.to = this.from + span;
    this.onChange();
  }

  showAll() {
    this.show(0, this.end);
  }

  /**
   * Shows a stretch with some time on either side.
   * @param {number} from @param {number} to
   */
  showAround(from, to) {
    const margin = to > from ? (to - from) / 4 : Math.min(this.span / 8, 5);
    this.show(Math.max(from - margin, 0), Math.min(to + margin, this.end));
  }

  /** @param {number} factor @param {number} around The time that stays in its place. */
  zoom(factor, around = (this.from + this.to) / 2) {
    const span = Math.min(Math.max(this.span * factor, NARROWEST_VIEW), this.end);
    const from = around - ((around - this.from) * span) / this.span;
    this.show(from, from + span);
  }

  /** @param {number} shift */
  pan(shift) {
    this.show(this.from + shift, this.to + shift);
  }

  /** Such as "44s..50s", exact to less than a pixel. Empty for the whole run. */
  get range() {
    if (this.from === 0 && this.to === this.end) return "";
    const digits = clamp(Math.ceil(3 - Math.log10(this.span)), 0, 6);
    return `${seconds(this.from, digits)}..${seconds(this.to, digits)}`;
  }
}

/**
 * Reads "90", "90s" or "1m30s". NaN for anything else.
 * @type {(text: string) => number}
 */
function parseTime(text) {
  const units = new Map([["h", 3600], ["m", 60], ["s", 1], ["", 1], ["ms", 0.001]]);
  const parts = [...text.matchAll(/([\d.]*)([^\d.]*)/g)].filter(([part]) => part);
  return parts.reduce((sum, [, count, unit]) => sum + parseFloat(count) * (units.get(unit) || NaN), 0);
}

/**
 * An address ends in "#44s..50s" for every scenario of the page, or in "#3:44s..50s,1:0s..9s" for the third and the
 * first. Returns the index of the first scenario that it names, or -1.
 * @type {(hash: string, views: View[]) => number}
 */
function readAddress(hash, views) {
  const entries = hash.slice(1).split(",").map((entry) => {
    const [range, number] = entry.split(":").reverse();
    const ends = range.split("..");
    const [from, to] = ends.map((text, index) => (text === "" && index === 1 ? Infinity : parseTime(text)));
    return { index: number ? Number(number) - 1 : -1, from, to };
  });
  views.forEach((view, index) => {
    const entry = entries.find((entry) => entry.index === index || entry.index === -1);
    if (entry && entry.from < Math.min(entry.to, view.end)) view.show(entry.from, Math.min(entry.to, view.end));
    else view.showAll();
  });
  return entries[0].index;
}

/** @type {(views: View[], latest: View) => string} */
function writeAddress(views, latest) {
  if (views.length === 1) return `#${latest.range}`;
  const named = [latest, ...views.filter((view) => view !== latest && view.range)];
  return `#${named.map((view) => `${views.indexOf(view) + 1}:${view.range}`).join(",")}`;
}

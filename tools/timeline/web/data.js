// What page.cc writes. panel.h says what the fields mean. Times are in seconds.

/**
 * @typedef {[number, number, string, string, string, ?number]} MarkData
 * @typedef {{from: number, to: number, style: string, text: string, label: string, point: ?number}} Mark
 * @typedef {{name: string, marks: MarkData[], shades: MarkData[]}} RowData
 * @typedef {{from: number, to: number, title: string, why: string, row: string, isViolation: boolean,
 *     events: [number, string, string][]}} Episode Each event has its time, who it is about and its text.
 * @typedef {{scenario: string, source: string, description: string, title: string, origin: string,
 *     verdict: string, notes: string[], warnings: string[], figures: [string, string][], end: number,
 *     episodes: Episode[], rows: RowData[]}} PanelData
 * @typedef {{leftOut: string, panels: PanelData[]}} PageData
 */

/** @type {(data: MarkData) => Mark} */
function toMark([from, to, style, text, label, point]) {
  return { from, to, style, text, label, point };
}

/** @type {(panels: PanelData[]) => PanelData[][]} */
function groupByScenario(panels) {
  /** @type {PanelData[][]} */
  const groups = [];
  panels.forEach((panel, index) => {
    if (index === 0 || panels[index - 1].scenario !== panel.scenario) groups.push([]);
    groups[groups.length - 1].push(panel);
  });
  return groups;
}

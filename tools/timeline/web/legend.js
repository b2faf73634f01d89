// A sample of each style of mark that the page has.

const SAMPLE_WIDTH = 26;

/** @type {(panels: PanelData[]) => string[]} */
function stylesIn(panels) {
  const used = new Set();
  for (const row of panels.flatMap((panel) => panel.rows)) {
    for (const [, , style] of row.marks) used.add(style);
  }
  return Object.keys(STYLES).filter((style) => used.has(style) && STYLES[style].legend !== "");
}

/** @type {(styles: string[]) => void} */
function drawLegend(styles) {
  byId("legend").textContent = "";
  for (const style of styles) {
    const { track, paint, legend, isInstant } = STYLES[style];
    const item = add(byId("legend"), "li");
    const canvas = /** @type {HTMLCanvasElement} */ (add(item, "canvas"));
    const height = Math.min(track.height, 14);
    canvas.style.cssText = `width: ${SAMPLE_WIDTH}px; height: ${height + 2}px`;
    add(item, "span", legend || style);
    const width = isInstant ? NARROWEST_MARK : SAMPLE_WIDTH - 5;
    const sample = { from: 0, to: width, style, text: "", label: "", point: width / 2 };
    paint(new Pen(canvas), { x: 0, y: 1, width, height }, sample, (x) => x);
  }
}

// The runs of one scenario, under one time axis that stays at the top of the window.

const AXIS_HEIGHT = 20;

class Scenario {
  /** @param {PanelData[]} panels @param {Element} parent @param {(view: View) => void} onChange */
  constructor(panels, parent, onChange) {
    const [{ scenario, source, description }] = panels;
    /** @type {View} */
    this.view = new View(Math.max(...panels.map((panel) => panel.end)), () => onChange(this.view));
    this.element = add(parent, "article");
    add(add(this.element, "h1", `${scenario} `), "small", source);
    add(this.element, "p", description, "note");

    const nav = add(this.element, "nav");
    const controls = add(nav, "div", "", "controls");
    addButton(controls, "+", () => this.view.zoom(0.5)).setAttribute("aria-label", "Zoom in");
    addButton(controls, "\u2212", () => this.view.zoom(2)).setAttribute("aria-label", "Zoom out");
    addButton(controls, "Whole run", () => this.view.showAll());
    this.range = add(controls, "small");
    const axis = add(nav, "div", "", "row");
    add(axis, "div");
    const plot = add(axis, "div", "", "plot");
    plot.style.height = `${AXIS_HEIGHT}px`;
    this.axis = /** @type {HTMLCanvasElement} */ (add(plot, "canvas"));

    this.panels = panels.map((panel) => new Panel(panel, this.view, this.element));
    // Longer names wrap.
    const longestName = panels.flatMap((panel) => panel.rows).reduce((most, row) => Math.max(most, row.name.length), 0);
    this.element.style.setProperty("--names", `${clamp(longestName * 1.2 + 2, 10, 30)}ch`);
  }

  drawAxis() {
    const { view } = this;
    this.range.textContent = `${seconds(view.from)} to ${seconds(view.to)}`;
    const pen = new Pen(this.axis).use("soft");
    for (const tick of ticksOf(view, pen.width)) {
      const x = Math.round(((tick - view.from) / view.span) * pen.width);
      pen.box(x, AXIS_HEIGHT / 2, 1, AXIS_HEIGHT / 2);
      if (x + 4 + pen.measure(seconds(tick)) <= pen.width) pen.write(seconds(tick), x + 4, AXIS_HEIGHT / 2 + 2);
    }
  }

  /** @param {(element: Element) => boolean} wanted */
  rowsWhere(wanted) {
    const panels = this.panels.filter((panel) => wanted(panel.element));
    return panels.flatMap((panel) => panel.rows).filter((row) => wanted(row.element));
  }
}

// Builds the page, and keeps its drawing and its address in step with its views.

// Browsers refuse an address that changes many times a second.
const ADDRESS_DELAY_MS = 200;

class Page {
  /** @param {PageData} data */
  constructor({ leftOut, panels }) {
    const main = /** @type {HTMLElement} */ (document.querySelector("main"));
    if (leftOut) add(main, "p", leftOut, "warning");
    const groups = groupByScenario(panels);
    if (groups.length > 1) addContents(groups, main, (index) => this.scenarios[index].element.scrollIntoView());
    this.scenarios = groups.map((group) => new Scenario(group, main, (view) => this.onViewChange(view)));
    this.views = this.scenarios.map((scenario) => scenario.view);
    this.styles = stylesIn(panels);
    /** @type {Set<Row>} */
    this.drawn = new Set();
    this.frame = 0;
    this.addressTimer = 0;

    addEventListener("hashchange", () => this.followAddress());
    addEventListener("scroll", () => this.drawSoon());
    addEventListener("resize", () => this.drawSoon());
    addEventListener("beforeprint", () => this.draw(() => true));
    addEventListener("keydown", (event) => this.onKey(event));
    byId("help").addEventListener("toggle", () => this.drawSoon());
    for (const query of ["(prefers-color-scheme: dark)", "(forced-colors: active)"]) {
      matchMedia(query).addEventListener("change", () => this.drawInNewColours());
    }
    drawLegend(this.styles);
    this.followAddress();
    this.draw();
  }

  /**
   * Draws only what is wanted, so that a redraw does not grow with the page.
   * @param {(element: Element) => boolean} wanted
   */
  draw(wanted = isInWindow) {
    const scenarios = this.scenarios.filter((scenario) => wanted(scenario.element));
    const rows = new Set(scenarios.flatMap((scenario) => scenario.rowsWhere(wanted)));
    for (const row of this.drawn) {
      if (!rows.has(row)) row.erase();
    }
    this.drawn = rows;
    for (const scenario of scenarios) scenario.drawAxis();
    for (const row of rows) row.draw();
    tip.place();
  }

  drawSoon() {
    tip.endHover();
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  drawInNewColours() {
    palette.clear();
    drawLegend(this.styles);
    this.drawSoon();
  }

  /** @param {View} view */
  onViewChange(view) {
    this.drawSoon();
    clearTimeout(this.addressTimer);
    const write = () => history.replaceState(null, "", writeAddress(this.views, view));
    this.addressTimer = setTimeout(write, ADDRESS_DELAY_MS);
  }

  followAddress() {
    const named = this.scenarios[readAddress(location.hash, this.views)];
    // The address stays as it was typed.
    clearTimeout(this.addressTimer);
    if (named) named.element.scrollIntoView();
  }

  /**
   * A key moves the scenario that has the focus, or else the one in the middle of the window.
   * @param {KeyboardEvent} event
   */
  onKey(event) {
    if (event.defaultPrevented || isShortcutOfBrowser(event)) return;
    const shown = this.scenarios.filter(({ element }) => isInWindow(element));
    const scenario = shown.find(({ element }) => element.contains(document.activeElement)) ||
      shown.find(({ element }) => element.getBoundingClientRect().bottom > innerHeight / 2) || shown[0];
    if (scenario) moveView(scenario.view, event.key);
  }
}

/** @type {(groups: PanelData[][], parent: Element, goTo: (index: number) => void) => void} */
function addContents(groups, parent, goTo) {
  const contents = add(parent, "ol", "", "contents");
  groups.forEach((panels, index) => {
    const item = add(contents, "li");
    addButton(item, panels[0].scenario, () => goTo(index));
    add(item, "small", ` violations in ${panels.filter(hasViolation).length} of ${panels.length}`);
  });
}

const page = new Page(JSON.parse(byId("data").textContent || ""));

// One run: its verdict, its figures, its chart, and the events that decided them.

class Panel {
  /** @param {PanelData} data @param {View} view @param {Element} parent */
  constructor(data, view, parent) {
    this.view = view;
    this.element = add(parent, "section");
    const heading = add(this.element, "h2", `${data.title}: `);
    add(heading, "span", `${data.verdict} `, hasViolation(data) ? "bad" : "");
    add(heading, "span", data.origin, "origin");
    for (const warning of data.warnings) add(this.element, "p", warning, "warning");
    for (const note of data.notes) add(this.element, "p", note, "note");
    const figures = add(this.element, "dl");
    for (const [name, value] of data.figures) {
      const figure = add(figures, "div");
      add(figure, "dt", name);
      add(figure, "dd", value);
    }

    this.chart = add(this.element, "div", "", "chart");
    // With this role, a screen reader leaves the arrow keys to the chart.
    this.chart.setAttribute("role", "application");
    this.chart.setAttribute("aria-label", `Timeline of ${data.title}`);
    this.chart.setAttribute("aria-describedby", "keys");
    this.rows = data.rows.map((row) => new Row(row, view, this.chart));
    new Pointers(this.rows, new Keyboard(this.chart, this.rows));

    for (const episode of data.episodes) this.addEpisode(episode);
  }

  /** @param {Episode} episode */
  addEpisode({ from, to, title, why, row, isViolation, events }) {
    const element = add(this.element, "div", "", "episode");
    const heading = add(element, "p", "", isViolation ? "bad" : "");
    addButton(heading, `At ${seconds(from)}. ${title}`, () => {
      this.view.showAround(Math.min(from, ...events.map(([at]) => at)), to);
      this.chart.scrollIntoView({ block: "nearest" });
      const about = this.rows.find(({ name }) => name === row);
      if (about) about.element.scrollIntoView({ block: "nearest" });
    }).title = "Zoom to it";
    if (why) add(element, "p", why);
    if (events.length === 0) return;
    const list = add(element, "ol");
    for (const [at, who, text] of events) {
      const item = add(list, "li");
      add(item, "time", `${at.toFixed(3)}s`);
      const sentence = add(item, "span");
      add(sentence, "b", who);
      add(sentence, "span", ` ${text}`);
    }
  }
}

/** @type {(data: PanelData) => boolean} */
function hasViolation(data) {
  return data.episodes.some((episode) => episode.isViolation);
}

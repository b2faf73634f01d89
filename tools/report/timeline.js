// @ts-check
"use strict";

/**
 * @typedef {[number, number, string]} Span From, to, label.
 * @typedef {[number, ?number, ?number, string, string]} Exchange Sent, applied, ended, result, text.
 * @typedef {{from: number, to: number, row: number, name: string, lanes: number[]}} Fault
 * @typedef {{from: number, to: number, kind: string, headline: string, why: string}} Violation
 * @typedef {{scenario: string, source: string, description: string, title: string, verdict: string,
 *     notes: string[], end: number, faults: Fault[], violations: Violation[],
 *     candidates: {name: string, states: Span[], requests: Exchange[]}[],
 *     leases: {name: string, holders: Span[]}[]}} Run
 * @typedef {{left: number, right: number, top: number, bottom: number, text: () => string}} Target
 * @typedef {CanvasRenderingContext2D} Pen
 */

const GUTTER = 110;
const BAR = 18;
const LANE = 42;
const ROW = 22;
const MOST_FAULT_ROWS = 6;
// Okabe and Ito's colours. Each state also has its own shape and a label.
const BLUE = "#0072b2";
const SKY = "#56b4e9";
const ORANGE = "#e69f00";
const RED = "#d55e00";
const GREY = "#777";

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {Run[]} */
const runs = JSON.parse(byId("data").textContent || "[]");
const end = Math.max(...runs.map((run) => run.end));
const view = { from: 0, to: end };
const seconds = (/** @type {number} */ time) => `${+time.toFixed(3)}s`;
const during = (/** @type {number} */ from, /** @type {number} */ to) =>
  from === to ? `at ${seconds(from)}` : `${seconds(from)} to ${seconds(to)} (${seconds(to - from)})`;

/** @type {(parent: Element, tag: string, text?: string, className?: string) => HTMLElement} */
function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

/** @type {(canvas: HTMLCanvasElement, width: number, height: number) => Pen} */
function penFor(canvas, width, height) {
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  canvas.style.height = `${height}px`;
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return pen;
}

/** @type {(pen: Pen, colour: string, x: number, y: number, width: number, height: number) => void} */
function box(pen, colour, x, y, width, height) {
  pen.fillStyle = colour;
  pen.fillRect(x, y, width, height);
}

/** @type {(pen: Pen, colour: string, text: string, x: number, y: number, room: number) => void} */
function label(pen, colour, text, x, y, room) {
  if (room < 12) return;
  const fits = Math.floor((text.length * room) / pen.measureText(text).width);
  if (fits < text.length && fits < 4) return;
  pen.fillStyle = colour;
  pen.fillText(fits < text.length ? `${text.slice(0, fits - 1)}…` : text, x, y);
}

/** @type {(pen: Pen, state: string, x: number, y: number, width: number) => void} */
function drawState(pen, state, x, y, width) {
  if (state === "acting") {
    box(pen, BLUE, x, y, width, BAR);
  } else if (state === "following") {
    box(pen, "#bbb", x, y + BAR / 2 - 2, width, 4);
  } else if (state === "serving") {
    box(pen, "#bbb", x, y, width, BAR);
  } else if (state === "paused") {
    box(pen, BLUE, x, y, width, 1);
    box(pen, BLUE, x, y + BAR - 1, width, 1);
  } else if (state === "frozen") {
    for (let at = 0; at < width; at += 5) box(pen, SKY, x + at, y, Math.min(3, width - at), BAR);
  } else {
    for (let at = 0; at < width; at += 6) box(pen, GREY, x + at, y + BAR / 2, 2, 1);
  }
}

/** @type {(pen: Pen, result: string, from: number, applied: ?number, to: number, y: number) => void} */
function drawRequest(pen, result, from, applied, to, y) {
  const colour = result === "ok" ? GREY : result === "failed" ? RED : "#000";
  box(pen, colour, from, y - 2, 1, 5);
  box(pen, colour, from, y, Math.max(1, to - from), 1);
  if (applied !== null) box(pen, colour, applied - 1, y - 1, 3, 3);
  if (result === "ok") return box(pen, colour, to, y - 2, 1, 5);
  pen.strokeStyle = colour;
  pen.lineWidth = 1.5;
  pen.beginPath();
  if (result === "lost") {
    pen.arc(to, y, 3, 0, 2 * Math.PI);
  } else {
    for (const side of [-3, 3]) {
      pen.moveTo(to - 3, y + side);
      pen.lineTo(to + 3, y - side);
    }
  }
  pen.stroke();
}

class Panel {
  /** @param {Run} run @param {Element} parent */
  constructor(run, parent) {
    this.run = run;
    const section = add(parent, "section");
    add(add(section, "h2", `${run.title}: `), "span", run.verdict, run.violations.length ? "bad" : "");
    for (const note of run.notes) add(section, "p", note, "why");
    this.canvas = /** @type {HTMLCanvasElement} */ (add(section, "canvas"));
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", `Timeline of ${run.title}`);
    const list = add(section, "ol");
    for (const violation of run.violations) {
      const item = add(list, "li");
      add(item, "b", `${violation.kind} at ${seconds(violation.from)}: `, "bad");
      add(item, "span", `${violation.headline}. `);
      add(item, "span", violation.why, "why");
    }
    this.faultRows = [...new Set(run.faults.map((fault) => fault.row))];
    this.leasesTop = 22 + ROW * Math.min(this.faultRows.length, MOST_FAULT_ROWS);
    this.lanesTop = this.leasesTop + (ROW + 4) * run.leases.length + 4;
    this.height = this.lanesTop + LANE * run.candidates.length + 8;
    this.width = 0;
    /** @type {Target[]} What the pointer can ask about, topmost last. */
    this.targets = [];
    this.listen();
  }

  /** @param {number} time */
  x(time) {
    const x = GUTTER + ((time - view.from) / (view.to - view.from)) * (this.width - GUTTER);
    return Math.min(Math.max(x, GUTTER - 10), this.width + 10);
  }

  /** @param {number} x */
  timeAt(x) {
    return view.from + ((x - GUTTER) / (this.width - GUTTER)) * (view.to - view.from);
  }

  /**
   * Paints a stretch of time, if it is in view, and makes it a target.
   * @param {number} from @param {number} to @param {number} top @param {number} height
   * @param {() => string} text @param {(x: number, width: number) => void} paint
   */
  mark(from, to, top, height, text, paint) {
    if (to < view.from || from > view.to) return;
    const left = Math.max(this.x(from), GUTTER);
    const right = Math.max(this.x(to), left + 2);
    paint(left, right - left);
    this.targets.push({ left: left - 3, right: right + 3, top, bottom: top + height, text });
  }

  draw() {
    this.width = this.canvas.clientWidth;
    this.targets = [];
    const pen = penFor(this.canvas, this.width, this.height);
    this.drawAxis(pen);
    this.drawViolations(pen);
    this.drawFaults(pen);
    this.run.leases.forEach((lease, row) => this.drawLease(pen, lease.holders, this.leasesTop + row * (ROW + 4)));
    this.run.candidates.forEach((_, lane) => this.drawCandidate(pen, lane));
    box(pen, "#fff", 0, 0, GUTTER - 1, this.height);
    const name = (/** @type {string} */ text, /** @type {number} */ top) =>
      label(pen, "#000", text, 0, top + BAR / 2, GUTTER - 8);
    if (this.faultRows.length) name("faults", 22);
    this.run.leases.forEach((lease, row) => name(lease.name, this.leasesTop + row * (ROW + 4)));
    this.run.candidates.forEach((candidate, lane) => name(candidate.name, this.lanesTop + lane * LANE));
  }

  /** @param {Pen} pen */
  drawAxis(pen) {
    const least = ((view.to - view.from) * 80) / (this.width - GUTTER);
    const scale = 10 ** Math.floor(Math.log10(least));
    const step = scale * ([1, 2, 5].find((factor) => factor * scale >= least) || 10);
    for (let tick = Math.ceil(view.from / step); step > 0 && tick * step <= view.to; tick++) {
      box(pen, "#e6e6e6", this.x(tick * step), 0, 1, this.height);
      label(pen, "#555", seconds(tick * step), this.x(tick * step) + 4, 9, 76);
    }
  }

  /** @param {Pen} pen */
  drawViolations(pen) {
    this.run.violations.forEach(({ from, to, kind, headline }, index) => {
      const top = this.lanesTop - 4;
      this.mark(from, to, top, this.height - top, () => `${kind} ${during(from, to)}\n${headline}`, (x, width) => {
        box(pen, `${RED}26`, x, top, width, this.height - top);
        for (const edge of [x, x + width - 2]) box(pen, RED, edge, top, 2, this.height - top);
        const text = `${index + 1}. ${kind}`;
        box(pen, "#a63c00", x, this.height - 14, pen.measureText(text).width + 8, 14);
        label(pen, "#fff", text, x + 4, this.height - 6, Infinity);
      });
    });
  }

  /** @param {Pen} pen */
  drawFaults(pen) {
    /** @type {number[]} */
    const labelledTo = [];
    for (const { from, to, row, name, lanes } of this.run.faults) {
      const top = 22 + ROW * (this.faultRows.indexOf(row) % MOST_FAULT_ROWS);
      const text = `${name} on ${lanes.map((lane) => this.run.candidates[lane].name).join(", ") || "others"}`;
      this.mark(from, to, top, BAR, () => `${text}\n${during(from, to)}`, (x, width) => {
        box(pen, `${ORANGE}99`, x, top, width, BAR);
        box(pen, "#000", x, top, 1, BAR);
        for (const lane of lanes) box(pen, `${ORANGE}${from === to ? "ff" : "40"}`, x, this.lanesTop + lane * LANE - 3, width, LANE - 8);
        if (x < (labelledTo[top] || 0)) return;
        label(pen, "#000", text, x + 5, top + BAR / 2, this.width - x - 5);
        labelledTo[top] = x + pen.measureText(text).width + 12;
      });
    }
  }

  /** @param {Pen} pen @param {Span[]} holders @param {number} top */
  drawLease(pen, holders, top) {
    for (const [from, to, holder] of holders) {
      this.mark(from, to, top, BAR, () => `The Lease names ${holder}\n${during(from, to)}`, (x, width) => {
        box(pen, "#e2e2e2", x, top, width, BAR);
        box(pen, "#000", x, top, 1, BAR);
        label(pen, "#000", holder, x + 5, top + BAR / 2, width - 8);
      });
    }
  }

  /** @param {Pen} pen @param {number} lane */
  drawCandidate(pen, lane) {
    const { name, states, requests } = this.run.candidates[lane];
    const top = this.lanesTop + lane * LANE;
    for (const [from, to, state] of states) {
      this.mark(from, to, top, BAR, () => `${name} is ${state}\n${during(from, to)}`, (x, width) => {
        drawState(pen, state, x, top, width);
        if (state === "following" || width < 60) return;
        if (state !== "acting") box(pen, "#fff", x + 3, top + 2, pen.measureText(state).width + 4, BAR - 4);
        label(pen, state === "acting" ? "#fff" : "#000", state, x + 5, top + BAR / 2, width - 8);
      });
    }
    // One request of each kind for each pixel is all that can be seen.
    /** @type {Record<string, number>} */
    const drawnTo = {};
    for (const [sent, applied, ended, result, text] of requests) {
      const to = ended ?? this.run.end;
      if (Math.floor(this.x(to)) === drawnTo[result]) continue;
      const describe = () => `${name} ${text}\nsent ${seconds(sent)}` +
        (applied === null ? ", never reached the server" : `, at the server ${seconds(applied)}`) +
        (ended === null ? "" : `, ${result === "lost" ? "given up" : "answered"} ${seconds(ended)}`);
      this.mark(sent, to, top + BAR, 14, describe, () => {
        drawRequest(pen, result, this.x(sent), applied === null ? null : this.x(applied), this.x(to), top + BAR + 6);
        drawnTo[result] = Math.floor(this.x(to));
      });
    }
  }

  listen() {
    const tip = byId("tip");
    this.canvas.addEventListener("pointerdown", (event) => this.canvas.setPointerCapture(event.pointerId));
    this.canvas.addEventListener("pointerleave", () => (tip.hidden = true));
    this.canvas.addEventListener("dblclick", (event) => zoom(0.4, this.timeAt(event.offsetX)));
    this.canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      zoom(event.deltaY > 0 ? 1.25 : 0.8, this.timeAt(event.offsetX));
    }, { passive: false });
    this.canvas.addEventListener("pointermove", (event) => {
      const { offsetX: x, offsetY: y } = event;
      if (event.buttons) pan(this.timeAt(0) - this.timeAt(event.movementX));
      const target = this.targets.filter((t) => t.left <= x && x <= t.right && t.top <= y && y <= t.bottom).pop();
      tip.hidden = !target || event.buttons > 0;
      if (!target) return;
      tip.textContent = target.text();
      tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - 460))}px`;
      tip.style.top = `${event.clientY + 16}px`;
    });
  }
}

function drawLegend() {
  const canvas = /** @type {HTMLCanvasElement} */ (byId("legend"));
  const pen = penFor(canvas, 740, 20);
  canvas.style.width = "740px";
  let x = 8;
  const names = { ok: "request", failed: "error", lost: "no answer" };
  for (const entry of ["acting", "paused", "following", "frozen", "down", ...Object.keys(names)]) {
    const name = names[/** @type {keyof names} */ (entry)];
    if (name) drawRequest(pen, entry, x, x + 10, x + 20, 10);
    else drawState(pen, entry, x, 1, 22);
    label(pen, "#000", name || entry, x + 28, 10, Infinity);
    x += 44 + pen.measureText(name || entry).width;
  }
}

/** @type {Panel[]} */
const panels = [];

/** @param {number} from @param {number} span */
function show(from, span) {
  view.from = Math.min(Math.max(from, 0), end - span);
  view.to = view.from + span;
  for (const panel of panels) panel.draw();
  document.body.dataset.view = `${seconds(view.from)}..${seconds(view.to)}`;
}

/** @param {number} factor @param {number} around */
function zoom(factor, around = (view.from + view.to) / 2) {
  const before = view.to - view.from;
  const span = Math.min(Math.max(before * factor, 0.02), end);
  show(around - ((around - view.from) * span) / before, span);
}

/** @param {number} shift */
function pan(shift) {
  show(view.from + shift, view.to - view.from);
}

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
runs.forEach((run, index) => {
  if (index === 0 || runs[index - 1].scenario !== run.scenario) {
    add(add(main, "h1", `${run.scenario} `), "small", run.source);
    add(main, "p", run.description, "why");
  }
  panels.push(new Panel(run, main));
});
byId("in").onclick = () => zoom(0.5);
byId("out").onclick = () => zoom(2);
byId("all").onclick = () => show(0, end);
addEventListener("resize", () => pan(0));
addEventListener("keydown", (event) => {
  const step = (view.to - view.from) / 5;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "+" || event.key === "=") zoom(0.5);
  if (event.key === "-") zoom(2);
  if (event.key === "ArrowLeft") pan(-step);
  if (event.key === "ArrowRight") pan(step);
});
drawLegend();
// A link such as page.html#50..140 opens on those seconds.
const [from, to] = location.hash.slice(1).split("..").map(Number);
show(to > from ? from : 0, to > from ? Math.min(to - from, end) : end);

// How each style of mark looks, and where in its row it goes.

/**
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {(pen: Pen, box: Box, mark: Mark, toX: (time: number) => number) => void} Paint
 * @typedef {{height: number, lines: number}} Track Marks that overlap are spread over up to `lines` lines.
 * @typedef {object} Style
 * @property {Track} track
 * @property {Paint} paint
 * @property {string} [legend] If the name of the style does not say enough. Empty: it has no entry.
 * @property {Colour} [label] The colour of the mark's label, if it is not ink.
 * @property {boolean} [labelOnPaper] The label needs a clear ground.
 * @property {boolean} [labelRunsOn] The label may go past the mark, as far as the next.
 * @property {boolean} [routine] There are many such marks, and each says little.
 * @property {boolean} [isInstant] It has no length.
 * @property {string} [ending] What the end of a request is called.
 */

/** From the top of a row to its bottom. */
const TRACKS = {
  bar: { height: 18, lines: 1 },
  events: { height: 18, lines: 3 },
  timeLeft: { height: 22, lines: 1 },
  pod: { height: 6, lines: 1 },
  connection: { height: 6, lines: 1 },
  requests: { height: 8, lines: 1 },
  failures: { height: 8, lines: 3 },
  watches: { height: 7, lines: 1 },
};

/** @type {(colour: Colour, opacity?: number) => Paint} */
const solid = (colour, opacity) => (pen, { x, y, width, height }) => {
  pen.use(colour, opacity).box(x, y, width, height);
};

/** @type {(colour: Colour) => Paint} */
const tinted = (colour) => (pen, { x, y, width, height }) => {
  // Marks that overlap must not darken each other.
  pen.use("paper").box(x, y, width, height);
  pen.use(colour, 0.3).box(x, y, width, height);
  pen.use(colour).box(x, y, 2, height);
};

/** @type {(colour: Colour, stripe: number, step: number) => Paint} */
const striped = (colour, stripe, step) => (pen, box) => pen.use(colour).stripes(box, stripe, step);

/** @type {(colour: Colour) => Paint} */
const hollow = (colour) => (pen, { x, y, width, height }) => {
  pen.use(colour).box(x, y, width, 1.5).box(x, y + height - 1.5, width, 1.5);
};

/** @type {(thickness: number, paint: Paint) => Paint} */
const thin = (thickness, paint) => (pen, box, mark, toX) =>
  paint(pen, { ...box, y: box.y + (box.height - thickness) / 2, height: thickness }, mark, toX);

/**
 * A line from the sending to the end, with a dot where the server handled it.
 * @type {(colour: Colour, end: (pen: Pen, x: number, y: number) => void) => Paint}
 */
const request = (colour, end) => (pen, { x, y, width, height }, { point }, toX) => {
  const middle = y + height / 2;
  pen.use(colour);
  if (width > 4) {
    pen.box(x, middle - 2.5, 1, 5).box(x, middle - 0.5, width, 1);
    if (point !== null) pen.box(toX(point) - 1.5, middle - 1.5, 3, 3);
  }
  end(pen, x + width, middle);
};

// On whole pixels, which is much faster to draw.
const plainRequest = request("soft", (pen, x, y) => pen.box(Math.round(x) - 1, y - 3, 1, 6));

/**
 * For the legend. A row draws all of these marks as one curve.
 * @type {Paint}
 */
function timeLeft(pen, { x, y, width, height }) {
  pen.use("lease", 0.45).polygon([[x, y + height], [x, y], [x + width, y + height]]);
}

/** @type {Record<string, Style>} */
const STYLES = {
  "acting": { track: TRACKS.bar, paint: solid("acting"), label: "paper", legend: "acting as the leader" },
  "winding down": {
    track: TRACKS.bar, paint: striped("acting", 7, 8), labelOnPaper: true,
    legend: "told to stop, still acting",
  },
  "starting up": { track: TRACKS.bar, paint: tinted("acting") },
  "paused": { track: TRACKS.bar, paint: hollow("acting") },
  "following": { track: TRACKS.bar, paint: thin(3, solid("soft", 0.6)), labelOnPaper: true },
  "idle": {
    track: TRACKS.bar, paint: thin(3, striped("soft", 9, 14)), labelOnPaper: true,
    legend: "idle: out of the election",
  },
  "serving": { track: TRACKS.bar, paint: solid("soft", 0.35) },
  "frozen": { track: TRACKS.bar, paint: striped("frozen", 3, 5), labelOnPaper: true },
  "down": { track: TRACKS.bar, paint: thin(1, striped("soft", 2, 6)), labelOnPaper: true },
  "restart": { track: TRACKS.bar, paint: solid("ink"), isInstant: true },
  "not shown": {
    track: TRACKS.bar, paint: thin(7, striped("rule", 4, 8)), labelOnPaper: true,
    legend: "not shown by the logs",
  },
  "holder": { track: TRACKS.bar, paint: tinted("soft"), legend: "whom the Lease names" },
  "time left": { track: TRACKS.timeLeft, paint: timeLeft, routine: true, legend: "time left on the Lease" },
  "expired": { track: TRACKS.timeLeft, paint: striped("bad", 1, 5), labelOnPaper: true, legend: "Lease expired" },
  "fault": { track: TRACKS.events, paint: tinted("fault"), labelRunsOn: true },
  "violation": { track: TRACKS.events, paint: tinted("bad"), labelRunsOn: true },
  "pod ready": { track: TRACKS.pod, paint: thin(4, solid("lease")) },
  "pod not ready": { track: TRACKS.pod, paint: hollow("lease") },
  "pod ending": { track: TRACKS.pod, paint: striped("soft", 2, 4), legend: "pod Terminating or Failed" },
  "bad connection": { track: TRACKS.connection, paint: thin(4, striped("fault", 6, 8)) },
  "request": { track: TRACKS.requests, paint: plainRequest, routine: true, ending: "answered" },
  "overtaken": { track: TRACKS.requests, paint: plainRequest, routine: true, ending: "cancelled", legend: "" },
  "error": { track: TRACKS.failures, paint: request("bad", (pen, x, y) => pen.cross(x, y)), ending: "answered" },
  "no answer": { track: TRACKS.failures, paint: request("ink", (pen, x, y) => pen.ring(x, y)), ending: "waited until" },
  "watch": { track: TRACKS.watches, paint: thin(1, solid("acting")), ending: "open until" },
  "watch event": { track: TRACKS.watches, paint: thin(5, solid("acting")), routine: true, isInstant: true },
};

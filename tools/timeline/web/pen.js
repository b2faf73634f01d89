// Draws on a canvas, in CSS pixels and in the colours of page.css.

/** @typedef {"paper"|"ink"|"soft"|"rule"|"acting"|"frozen"|"fault"|"bad"|"lease"} Colour */

/** @type {Map<Colour, string>} Emptied when the reader's colours change. */
const palette = new Map();

/** @type {(colour: Colour) => string} */
function resolveColour(colour) {
  let resolved = palette.get(colour);
  if (!resolved) {
    // A canvas knows neither CSS variables nor the reader's forced colours.
    const probe = add(document.body, "span");
    probe.style.cssText = `forced-color-adjust: none; color: var(--${colour})`;
    resolved = getComputedStyle(probe).color;
    probe.remove();
    palette.set(colour, resolved);
  }
  return resolved;
}

const segmenter = new Intl.Segmenter();

class Pen {
  /**
   * Clears the canvas.
   * @param {HTMLCanvasElement} canvas
   */
  constructor(canvas) {
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    const [width, height] = [this.width, this.height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.context.clearRect(0, 0, this.width, this.height);
    this.context.font = "12px system-ui, sans-serif";
    this.context.textBaseline = "middle";
    this.context.lineWidth = 1.5;
    this.colour = "";
    this.opacity = NaN;
  }

  /** @param {Colour} colour @param {number} opacity */
  use(colour, opacity = 1) {
    // Setting a colour costs more than drawing a mark.
    if (colour !== this.colour) this.context.fillStyle = this.context.strokeStyle = resolveColour(colour);
    this.colour = colour;
    if (opacity !== this.opacity) this.context.globalAlpha = opacity;
    this.opacity = opacity;
    return this;
  }

  /** @param {number} x @param {number} y @param {number} width @param {number} height */
  box(x, y, width, height) {
    this.context.fillRect(x, y, width, height);
    return this;
  }

  /**
   * A box of stripes, one in every `step`.
   * @param {Box} box @param {number} stripe @param {number} step
   */
  stripes({ x, y, width, height }, stripe, step) {
    for (let at = 0; at < width; at += step) this.box(x + at, y, Math.min(stripe, width - at), height);
  }

  /** @param {[number, number][]} corners */
  polygon(corners) {
    this.context.beginPath();
    for (const [x, y] of corners) this.context.lineTo(x, y);
    this.context.fill();
  }

  /** @param {number} x @param {number} y */
  cross(x, y) {
    this.context.beginPath();
    for (const side of [-3.5, 3.5]) {
      this.context.moveTo(x - 3.5, y + side);
      this.context.lineTo(x + 3.5, y - side);
    }
    this.context.stroke();
  }

  /** @param {number} x @param {number} y */
  ring(x, y) {
    this.context.beginPath();
    this.context.arc(x, y, 3, 0, 2 * Math.PI);
    this.context.stroke();
  }

  /** @param {string} text */
  measure(text) {
    return this.context.measureText(text).width;
  }

  /** @param {string} text @param {number} x @param {number} y */
  write(text, x, y) {
    this.context.fillText(text, x, y);
  }

  /**
   * As much of the text as fits, or "". The middle goes first, because the names of replicas differ at their ends.
   * @param {string} text @param {number} room
   */
  fit(text, room) {
    const leastKept = 6;
    if (room < 8) return "";
    const width = this.measure(text);
    if (width <= room) return text;
    const characters = Array.from(segmenter.segment(text), (part) => part.segment);
    for (let kept = Math.floor((characters.length * room) / width) - 1; kept >= leastKept; kept--) {
      const tail = Math.ceil(kept / 3);
      const short = [...characters.slice(0, kept - tail), "…", ...characters.slice(-tail)].join("");
      if (this.measure(short) <= room) return short;
    }
    return "";
  }
}

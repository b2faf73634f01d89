// The mouse and touch, on one chart.

// In pixels.
const MOUSE_REACH = 8;
const FINGER_REACH = 40;
const DRAG_THRESHOLD = 6;

class Pointers {
  /** @param {Row[]} rows @param {Keyboard} keyboard */
  constructor(rows, keyboard) {
    this.keyboard = keyboard;
    /** @type {Map<number, number>} The x of each pointer that is down. */
    this.down = new Map();
    this.dragged = false;
    for (const row of rows) {
      row.plot.addEventListener("pointerdown", (event) => this.press(row, event));
      row.plot.addEventListener("pointermove", (event) => this.move(row, event));
      row.plot.addEventListener("pointerup", (event) => this.release(row, event));
      row.plot.addEventListener("pointercancel", (event) => this.down.delete(event.pointerId));
      row.plot.addEventListener("pointerleave", () => tip.endHover());
      row.plot.addEventListener("dblclick", (event) => row.view.zoom(0.4, row.timeAt(event.clientX)));
      row.plot.addEventListener("wheel", (event) => this.turnWheel(row, event), { passive: false });
    }
  }

  /** @param {Row} row @param {PointerEvent} event */
  press(row, event) {
    if (event.button !== 0) return;
    row.plot.setPointerCapture(event.pointerId);
    this.down.set(event.pointerId, event.clientX);
    this.dragged = this.down.size > 1;
  }

  /** @param {Row} row @param {PointerEvent} event */
  move(row, event) {
    const before = this.down.get(event.pointerId);
    if (before === undefined) {
      const mark = row.markAt(event.clientX, event.clientY, MOUSE_REACH);
      return mark ? tip.show(row, mark, event.clientX) : tip.endHover();
    }
    if (!this.dragged && Math.abs(event.clientX - before) < DRAG_THRESHOLD) return;
    this.dragged = true;
    this.down.set(event.pointerId, event.clientX);
    const other = [...this.down].find(([id]) => id !== event.pointerId);
    if (!other) return row.view.pan(row.timeAt(before) - row.timeAt(event.clientX));
    // A pinch. The time under the other finger stays there.
    const [apartBefore, apart] = [before, event.clientX].map((x) => Math.max(Math.abs(x - other[1]), FINGER_REACH));
    row.view.zoom(apartBefore / apart, row.timeAt(other[1]));
  }

  /** @param {Row} row @param {PointerEvent} event */
  release(row, event) {
    if (!this.down.delete(event.pointerId) || this.dragged) return;
    const mark = row.markAt(event.clientX, event.clientY, event.pointerType === "mouse" ? MOUSE_REACH : FINGER_REACH);
    if (!mark) return tip.hide();
    if (mark.style === "violation") row.view.showAround(mark.from, mark.to);
    this.keyboard.select(row, mark);
  }

  /**
   * A plain wheel scrolls the page. A touchpad sends its pinch as Ctrl+wheel.
   * @param {Row} row @param {WheelEvent} event
   */
  turnWheel(row, event) {
    if (event.ctrlKey || event.metaKey) {
      row.view.zoom(Math.exp(clamp(event.deltaY, -25, 25) / 100), row.timeAt(event.clientX));
    } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      row.view.pan(row.timeAt(event.deltaX) - row.timeAt(0));
    } else {
      return;
    }
    event.preventDefault();
  }
}

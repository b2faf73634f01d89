// Small helpers that the other scripts share.

/** @type {(id: string) => HTMLElement} */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * The one way in which text gets into the page, so it is never read as markup.
 * @type {(parent: Element, tag: string, text?: string, className?: string) => HTMLElement}
 */
function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

/** @type {(parent: Element, text: string, onClick: () => void) => HTMLElement} */
function addButton(parent, text, onClick) {
  const button = add(parent, "button", text);
  button.addEventListener("click", onClick);
  return button;
}

/** @type {(element: Element) => boolean} */
function isInWindow(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** @type {(value: number, least: number, most: number) => number} */
function clamp(value, least, most) {
  return Math.max(least, Math.min(value, most));
}

/** @type {(time: number, digits?: number) => string} */
function seconds(time, digits = 3) {
  return `${Number(time.toFixed(digits))}s`;
}

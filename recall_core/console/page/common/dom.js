// Elements are only ever given text, never markup.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new TypeError(`#${id} is no ${kind.name}`);
  return element;
}

export const part = (/** @type {string} */ id) => find(id, HTMLElement);
export const button = (/** @type {string} */ id) => find(id, HTMLButtonElement);
export const input = (/** @type {string} */ id) => find(id, HTMLInputElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * Text that stays the same is left alone, or a screen reader would say it again.
 * @param {string} id
 * @param {string} text
 */
export function write(id, text) {
  if (part(id).textContent !== text) part(id).textContent = text;
}

/**
 * @param {HTMLElement} element
 * @param {import("./state.js").Shares} box
 */
export function place(element, box) {
  const [left, top, width, height] = box.map((share) => `${100 * share}%`);
  Object.assign(element.style, { left, top, width, height });
  element.classList.toggle("at-top", box[1] < 0.08);
  element.classList.toggle("at-right", box[0] > 0.65);
}

export const isShown = (/** @type {Element} */ element) => element.getClientRects().length > 0;

/**
 * Gives the keyboard somewhere to go on from, if what it was on has gone.
 * @param {HTMLElement[]} choices the first that is shown gets it
 */
export function catchFocus(...choices) {
  const focused = document.activeElement;
  if (!focused || focused === document.body || !isShown(focused)) {
    choices.find(isShown)?.focus({ preventScroll: true });
  }
}

/**
 * @param {string} id of a form
 * @param {() => void} submitted
 */
export function onSubmit(id, submitted) {
  part(id).addEventListener("submit", (event) => {
    event.preventDefault();
    submitted();
  });
}

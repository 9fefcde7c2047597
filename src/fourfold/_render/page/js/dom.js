// Make elements. Text only ever enters as a text node, so it can never be markup.

/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */
/** @typedef {Node | string} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return set(element, attributes);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  element.append(...children);
  return set(element, attributes);
}

/**
 * Set attributes; false or undefined removes one.
 * @template {Element} Target
 * @param {Target} element
 * @param {Attributes} attributes
 */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  return element;
}

/**
 * @param {Child} label
 * @param {() => void} action
 * @param {Attributes} [attributes]
 */
export function button(label, action, attributes = {}) {
  const element = el("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", action);
  return element;
}

/**
 * Put words in an element, unless they are there: a screen reader would repeat them.
 * Its text node is kept, which spares the browser most of the work of a move.
 * @param {Element} element
 * @param {string} words
 */
export function say(element, words) {
  const { firstChild: text, lastChild } = element;
  if (element.textContent === words) return;
  if (words && text instanceof Text && text === lastChild) text.data = words;
  else element.textContent = words;
}

/**
 * Keep the greatest height that an element has had at its width, so that what follows stays put.
 * @param {HTMLElement} element
 */
export function neverShrinking(element) {
  let width = 0;
  new ResizeObserver(([{ contentRect }]) => {
    const height = contentRect.width === width ? `${contentRect.height}px` : "";
    width = contentRect.width;
    requestAnimationFrame(() => element.style.setProperty("min-height", height));
  }).observe(element);
}

/**
 * A titled section.
 * @param {Child} title
 * @param {Child[]} children
 */
export function card(title, ...children) {
  return el("section", { class: "card" }, el("h2", {}, title), ...children);
}

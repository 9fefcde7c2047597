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
 * Put words in a live region, unless they are there: a screen reader would repeat them.
 * @param {HTMLElement} region
 * @param {string} words
 */
export function say(region, words) {
  if (region.textContent !== words) region.textContent = words;
}

/**
 * A titled section.
 * @param {Child} title
 * @param {Child[]} children
 */
export function card(title, ...children) {
  return el("section", { class: "card" }, el("h2", {}, title), ...children);
}

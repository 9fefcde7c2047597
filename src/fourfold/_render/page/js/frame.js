// In a notebook the page sits in a frame, which should be as tall as the page.

const frame = /** @type {HTMLElement | null} */ (window.frameElement);

function fit() {
  if (frame) frame.style.height = `${document.documentElement.offsetHeight}px`;
}

if (frame) new ResizeObserver(fit).observe(document.documentElement);

/**
 * Scroll to an element. A frame grows first, or it would scroll inside itself and then spring back.
 * @param {Element} element
 * @param {ScrollLogicalPosition} [block]
 */
export function reveal(element, block = "start") {
  fit();
  element.scrollIntoView({ block });
}

// In a notebook the page sits in a frame, which should be as tall as the page.

const frame = window.frameElement;
if (frame) {
  new ResizeObserver(() => {
    const { style } = /** @type {HTMLElement} */ (frame);
    style.height = `${document.documentElement.offsetHeight}px`;
  }).observe(document.documentElement);
}

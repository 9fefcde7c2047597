// Tell a drag or a tap from the start of a scroll.

/** How many pixels a finger may stray and still tap. */
const TAP = 8;

/**
 * Follow a click or a drag. A finger counts only if it taps or goes sideways: it may be scrolling.
 * @param {HTMLElement | SVGElement} element
 * @param {(event: PointerEvent) => void} report
 */
export function onSidewaysDrag(element, report) {
  /** @type {{ x: number, y: number, isDragging: boolean } | undefined} */
  let start;
  /** @param {PointerEvent} event */
  function follow(event) {
    if (!start) return;
    const [across, down] = [Math.abs(event.clientX - start.x), Math.abs(event.clientY - start.y)];
    const hasStrayed = Math.max(across, down) > TAP;
    if (!start.isDragging && hasStrayed)
      start = across > down ? { ...start, isDragging: true } : undefined;
    if (start?.isDragging || (start && event.type === "pointerup")) report(event);
    if (event.type === "pointerup") start = undefined;
  }
  element.onpointerdown = (event) => {
    if (event.button) return;
    element.setPointerCapture(event.pointerId);
    start = { x: event.clientX, y: event.clientY, isDragging: event.pointerType !== "touch" };
    follow(event);
  };
  element.onpointermove = element.onpointerup = follow;
  element.onpointercancel = () => {
    start = undefined;
  };
}

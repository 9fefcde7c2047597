// Three questions. The simulator works out which answer is right, and then shows it.
/** @import { Setting } from "./simulator.js" */
import { madeUpSweep } from "./anchors.js";
import { button, el, set } from "./dom.js";
import { ENTRIES } from "./entries.js";
import { RARE, read, SWAPPED } from "./lessons.js";
import { asFraction, metric } from "./metrics.js";

/**
 * @typedef {object} Question
 * @property {string} text
 * @property {string[]} choices
 * @property {string} answer
 * @property {string} reason
 * @property {Setting} setting
 */

/** @param {(setting: Setting) => void} demonstrate */
export function questions(demonstrate) {
  const items = [nothingFlagged(), swap(), oneStep()].map((question, place) => {
    const feedback = el("p", { role: "status" });
    const buttons = question.choices.map((choice) =>
      button(choice, () => {
        for (const each of buttons)
          set(each, { "aria-pressed": String(each.textContent === choice) });
        feedback.textContent = `${choice === question.answer ? "Right." : "Not quite."} ${question.reason}`;
        demonstrate(question.setting);
      }),
    );
    const choices = el(
      "div",
      { class: "buttons", role: "group", "aria-label": question.text },
      ...buttons,
    );
    return el(
      "article",
      { "data-question": place + 1 },
      el("p", {}, question.text),
      choices,
      feedback,
    );
  });
  return el("section", { class: "card" }, el("h2", {}, "Check yourself"), ...items);
}

/** @returns {Question} */
function nothingFlagged() {
  const counts = madeUpSweep(RARE.positives, RARE.negatives).at(1);
  const answer = `${read("accuracy", counts)} and ${read("recall", counts)}`;
  return {
    text: "With 1 positive and 99 negatives, what are accuracy and recall at a threshold of 1.00?",
    choices: ["1% and 100%", "99% and 0%", "99% and 99%"],
    answer,
    reason: `They are ${answer}: nothing is flagged, so ${counts.tn} cases are right and ${counts.fn} is missed.`,
    setting: { ...RARE, threshold: 1 },
  };
}

/** @returns {Question} */
function swap() {
  const before = madeUpSweep(10, 10).at(0.5);
  const after = madeUpSweep(SWAPPED.positives, SWAPPED.negatives).at(SWAPPED.threshold);
  const moved = ["accuracy", "precision", "recall", "f1"].filter(
    (n) => metric(n, before) !== metric(n, after),
  );
  const moves = moved.map(
    (name) => `${ENTRIES[name].title} goes from ${read(name, before)} to ${read(name, after)}.`,
  );
  return {
    text: "What changes when 3 false alarms and 2 misses become 2 and 3, and the right answers stay?",
    choices: ["accuracy", "precision and recall", "F1"],
    answer: moved.join(" and "),
    reason: `${moves.join(" ")} The rest stay.`,
    setting: SWAPPED,
  };
}

/** @returns {Question} */
function oneStep() {
  const [before, after] = [0.71, 0.72].map((threshold) => madeUpSweep(10, 10).at(threshold));
  const choices = ["down", "not at all", "up"];
  return {
    text: "With 10 of each class, which way does precision move from 0.71 to 0.72?",
    choices,
    answer: choices[1 + Math.sign(metric("precision", after) - metric("precision", before))],
    reason: `It goes from ${asFraction("precision", before)} to ${asFraction("precision", after)}.`,
    setting: { threshold: 0.72 },
  };
}

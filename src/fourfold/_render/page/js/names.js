// Users' names, wherever there is little room or they stand in a sentence.

const [LONG, SHARED, KEPT] = [12, 8, 3];

/**
 * Names without most of any long start that they share, since their ends get cut off.
 * @param {string[]} names
 */
export function toldApart(names) {
  const sorted = [...names].sort();
  const short = new Map(
    sorted.map((name, place) => {
      const others = [sorted[place - 1], sorted[place + 1]];
      const letters = [...name];
      const start = letters.slice(0, Math.max(...others.map((other) => shared(letters, other))));
      const lastWord = start.join("").search(/[\p{L}\p{N}]*$/u);
      const cut = lastWord >= SHARED ? [...name.slice(0, lastWord)].length : start.length - KEPT;
      if (letters.length <= LONG || cut < SHARED) return [name, name];
      return [name, `${letters.slice(0, KEPT).join("")}…${letters.slice(cut).join("")}`];
    }),
  );
  return names.map((name) => short.get(name) ?? name);
}

/** @type {(letters: string[], other?: string) => number} */
function shared(letters, other = "") {
  const theirs = [...other];
  const parting = letters.findIndex((letter, place) => letter !== theirs[place]);
  return parting < 0 ? letters.length : parting;
}

/**
 * A name that cannot turn the words around it, even if it is written from right to left.
 * @param {string} name
 */
export function isolated(name) {
  return `\u2068${name}\u2069`;
}

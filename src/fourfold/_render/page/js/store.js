// The state of the controls, kept in the URL's fragment so that a link shows the same view.

/**
 * @template State
 * @typedef {object} Store
 * @property {() => State} get
 * @property {(change: Partial<State>) => void} set
 * @property {() => void} reset
 * @property {(listener: (state: State) => void) => void} watch Calls the listener now, too.
 */

/**
 * A function of the state that is worked out again only when some of its keys change.
 * @template State, Result
 * @param {Store<State>} store
 * @param {(keyof State)[]} keys
 * @param {(state: State) => Result} compute
 */
export function derived(store, keys, compute) {
  let last = store.get();
  let result = compute(last);
  return () => {
    const state = store.get();
    if (keys.some((key) => state[key] !== last[key])) result = compute(state);
    last = state;
    return result;
  };
}

/**
 * @template {Record<string, string | number>} State
 * @param {State} opening
 * @param {(state: State) => boolean} isValid A fragment can be edited, so it is checked.
 * @param {string} [prefix] Keeps its keys apart from those of the page's other stores.
 * @returns {Store<State>}
 */
export function createStore(opening, isValid, prefix = "") {
  /** @type {((state: State) => void)[]} */
  const listeners = [];
  let state = fromFragment();
  let pendingWrite = 0;

  function fromFragment() {
    const saved = new URLSearchParams(location.hash.slice(1));
    let read = opening;
    for (const [key, initial] of Object.entries(opening)) {
      const text = saved.get(prefix + key);
      if (text === null || (!text && typeof initial === "number")) continue;
      const value = typeof initial === "number" ? Number(text) : text;
      if (!Number.isNaN(value) && isValid({ ...read, [key]: value }))
        read = { ...read, [key]: value };
    }
    return read;
  }

  function writeFragment() {
    const saved = new URLSearchParams(location.hash.slice(1));
    for (const [key, value] of Object.entries(state)) {
      saved.delete(prefix + key); // so that a view has one address, whatever was changed first
      if (value !== opening[key]) saved.append(prefix + key, String(value));
    }
    history.replaceState(null, "", `#${saved}`);
  }

  /** @param {State} next */
  function show(next) {
    state = next;
    for (const listener of listeners) listener(state);
  }

  /** @param {Partial<State>} change */
  function set(change) {
    show({ ...state, ...change });
    // A notebook's frame has no address of its own, and browsers limit how often one may change.
    if (location.protocol === "about:") return;
    clearTimeout(pendingWrite);
    pendingWrite = setTimeout(writeFragment, 120);
  }

  addEventListener("hashchange", () => show(fromFragment()));
  return {
    get: () => state,
    set,
    reset: () => set(opening),
    watch(listener) {
      listeners.push(listener);
      listener(state);
    },
  };
}

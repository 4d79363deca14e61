// The browser's storage, which may be blocked or full. The page then forgets, and goes on.

/** @typedef {"localStorage" | "sessionStorage"} Area */

/**
 * @param {Area} area
 * @param {string} name
 */
export function recall(area, name) {
  try {
    return window[area].getItem(`erun-status.${name}`) ?? undefined;
  } catch {
    return undefined;
  }
}

/**
 * Returns what `store` was given as JSON, if it is still that.
 * @param {Area} area
 * @param {string} name
 */
export function recallJson(area, name) {
  try {
    return JSON.parse(recall(area, name) ?? "") ?? undefined;
  } catch {
    return undefined;
  }
}

/**
 * Stores a value, or with none removes it. Returns whether that worked.
 * @param {Area} area
 * @param {string} name
 * @param {string} [value]
 */
export function store(area, name, value) {
  try {
    if (value === undefined) window[area].removeItem(`erun-status.${name}`);
    else window[area].setItem(`erun-status.${name}`, value);
    return true;
  } catch {
    return false;
  }
}

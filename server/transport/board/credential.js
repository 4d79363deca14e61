// The token. All tabs have the same one: of two credentials, the one made later wins.

import { recall, recallJson, store } from "./storage.js";
import { hear, tell } from "./tabs.js";

/**
 * @typedef {object} Credential
 * @property {string} token Empty after signing out.
 * @property {number} at When it was made.
 * @property {number} began When the person signed in. A renewal keeps it.
 * @property {boolean} [remember] Whether it outlasts the tabs.
 * @property {boolean} [fromProvider] Whether the Sign in button got it.
 * @property {string} [refresh] The provider's refresh token.
 */

/**
 * @param {import("./storage.js").Area} area
 * @returns {Credential}
 */
function storedIn(area) {
  const stored = recallJson(area, "credential");
  if (typeof stored?.token === "string") return stored;
  // The first release stored the bare token.
  const token = recall(area, "token") ?? "";
  const at = token ? 1 : 0;
  return { token, at, began: at, remember: Boolean(token) && area === "localStorage" };
}

const [OF_TAB, OF_DEVICE] = [storedIn("sessionStorage"), storedIn("localStorage")];
let current = OF_DEVICE.at > OF_TAB.at ? OF_DEVICE : OF_TAB;
let onChange = () => {};

export const credential = () => current;

/** @param {Credential} next */
function adopt(next) {
  if (next.at <= current.at) return;
  current = next;
  // A sign-out is stored for the device, so that it reaches a tab that is not loaded now.
  const lasting = next.remember || !next.token;
  if (lasting) store("localStorage", "credential", JSON.stringify(next));
  else if (storedIn("localStorage").token) {
    store("localStorage", "credential", JSON.stringify({ token: "", at: next.at - 1, began: 0 }));
  }
  store("sessionStorage", "credential", lasting ? undefined : JSON.stringify(next));
  store("localStorage", "token");
  store("sessionStorage", "token");
  onChange();
}

/**
 * Gives every tab this credential.
 * @param {Omit<Credential, "at" | "began"> & {began?: number}} fields
 */
export function setCredential(fields) {
  const at = Math.max(Date.now(), current.at + 1);
  const next = { began: at, ...fields, at };
  tell("credential", next);
  adopt(next);
}

/** @param {() => void} listener */
export function shareCredential(listener) {
  onChange = listener;
  hear("credential", adopt);
  hear("hello", () => tell("credential", current));
  tell("credential", current);
}

/** Returns the token's `sub`, which is whom the server means by `me`. */
export function subject() {
  try {
    const base64 = current.token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/");
    const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
    return String(JSON.parse(new TextDecoder().decode(bytes)).sub ?? "");
  } catch {
    return "";
  }
}

// The place for a token. It stays in this tab unless the person asks for more.

import { find } from "./dom.js";

const SETTING = "erun-status.token";

const dialog = /** @type {HTMLDialogElement} */ (find("#token-dialog"));
const field = /** @type {HTMLInputElement} */ (find("#token"));
const remember = /** @type {HTMLInputElement} */ (find("#remember"));

export const savedToken = () =>
  sessionStorage.getItem(SETTING) ?? localStorage.getItem(SETTING) ?? "";

export function askForToken() {
  if (dialog.open) return;
  field.value = savedToken();
  remember.checked = localStorage.getItem(SETTING) !== null;
  dialog.showModal();
  field.select();
}

/** @param {() => void} onSaved */
export function offerToken(onSaved) {
  find("#token-open").addEventListener("click", askForToken);
  find("#token-cancel").addEventListener("click", () => dialog.close());
  dialog.addEventListener("submit", () => {
    const token = field.value.trim().replace(/^bearer\s+/i, "");
    sessionStorage.removeItem(SETTING);
    localStorage.removeItem(SETTING);
    if (token) (remember.checked ? localStorage : sessionStorage).setItem(SETTING, token);
    onSaved();
  });
}

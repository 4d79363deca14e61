// The buttons and the dialog for signing in and out.

import { causeOf, get } from "./api.js";
import { credential, setCredential } from "./credential.js";
import { find, put } from "./dom.js";
import { beginSignIn, finishSignIn, revoke } from "./oidc.js";
import { SETTINGS } from "./settings.js";

const dialog = /** @type {HTMLDialogElement} */ (find("#token-dialog"));
const field = /** @type {HTMLInputElement} */ (find("#token"));
const remember = /** @type {HTMLInputElement} */ (find("#remember"));

/** @param {string} [problem] */
function blameToken(problem) {
  put(find("#token-error"), problem);
  field.ariaInvalid = String(Boolean(problem));
  if (problem) field.select();
}

/** @param {Error} error */
const blameSignIn = (error) => put(find("#notice"), `Could not sign in: ${error.message}.`);

/** @param {string} [problem] What is wrong with the present token. */
function askForToken(problem) {
  if (dialog.open) return;
  const { token, fromProvider } = credential();
  field.value = fromProvider ? "" : token;
  remember.checked = Boolean(credential().remember);
  dialog.showModal();
  field.select();
  blameToken(problem);
}

function signOut() {
  const { refresh } = credential();
  setCredential({ token: "" });
  if (refresh) revoke(refresh);
}

/** The dialog stays open until the server has taken the token. */
async function saveToken() {
  const token = field.value.trim().replace(/^bearer\s+/i, "");
  if (!token) return credential().token ? signOut() : blameToken("Paste a token first.");
  if (/[^!-~]/.test(token)) return blameToken("A token is one word of ASCII characters.");
  blameToken();
  try {
    await get("events?after=now", token);
  } catch (error) {
    return blameToken(causeOf(error));
  }
  if (dialog.open) setCredential({ token, remember: remember.checked });
}

/**
 * Shows the buttons that fit the credential.
 * @param {boolean} refused Whether the server wants another.
 */
function showButtons(refused) {
  const { token, fromProvider } = credential();
  find("#sign-in").hidden = !SETTINGS.signIn || (Boolean(token) && !refused);
  find("#sign-out").hidden = !token;
  find("#token-open").hidden = Boolean(fromProvider) && !refused;
}

/** Call it when the credential has changed. */
export function resetAccount() {
  dialog.close();
  field.value = "";
  if (credential().token) put(find("#notice"), "");
  showButtons(false);
}

/**
 * Offers the ways to get a token that the server takes.
 * @param {string} cause Why it refused this one.
 */
export function demandToken(cause) {
  showButtons(true);
  const { token, fromProvider, at } = credential();
  if (token && !fromProvider) askForToken(cause);
  // Not over the Sign in button, and not at someone who has just signed out.
  else if (!SETTINGS.signIn && at < performance.timeOrigin) askForToken();
}

/** Sets up the buttons, and completes a sign-in that the provider has sent back. */
export async function offerAccount() {
  find("#sign-in").addEventListener("click", () => beginSignIn().catch(blameSignIn));
  find("#sign-out").addEventListener("click", signOut);
  find("#token-open").addEventListener("click", () => askForToken());
  find("#token-cancel").addEventListener("click", () => dialog.close());
  find("#token-or-sign-in").hidden = !SETTINGS.signIn;
  dialog.addEventListener("submit", (event) => {
    event.preventDefault();
    saveToken();
  });
  await finishSignIn().catch(blameSignIn);
}

// Connects the stream to the page.

import { find, put } from "./dom.js";
import { notifyOfChanges, offerNotifications } from "./notify.js";
import { follow, Refusal } from "./stream.js";
import { askForToken, offerToken, savedToken } from "./token.js";
import { draw, tick } from "./view.js";

const board = find("#board");
let watch = new AbortController();
let skewMs = 0;

/**
 * @param {string} state
 * @param {string} tone
 * @param {string} [problem]
 */
function showConnection(state, tone, problem) {
  put(find("#connection"), state, tone);
  put(find("#problem"), problem);
  board.classList.toggle("stale", Boolean(problem));
  document.title = problem ? `${state} · erun-status` : "erun-status";
}

// Starts afresh, since what another token showed is not this one's to see.
function start() {
  watch.abort();
  watch = new AbortController();
  board.hidden = true;
  showConnection("Connecting", "plain");

  /** @type {import("./model.js").Overview | undefined} */
  let shown;
  let lastHeard = new Date();
  let asked = false;
  follow(savedToken(), watch.signal, {
    onOverview(overview, skew) {
      skewMs = skew;
      lastHeard = new Date();
      asked = false;
      const waiting = draw(overview);
      tick(Date.now() + skewMs);
      board.hidden = false;
      showConnection("Live", "good");
      if (waiting) document.title = `(${waiting}) erun-status`;
      // What was already so when the page opened is not news.
      if (shown) notifyOfChanges(shown, overview);
      shown = overview;
    },
    onLost(error) {
      const refusal = error instanceof Refusal ? error : undefined;
      const cause = refusal ? `The server said: ${refusal.message}.` : "No answer from the server.";
      const age = shown ? ` This is how things stood at ${lastHeard.toLocaleTimeString()}.` : "";
      const next = refusal?.needsToken ? "Enter a token to go on." : "Trying again.";
      showConnection("Disconnected", "bad", `${cause}${age} ${next}`);
      if (refusal?.needsToken && !asked) {
        asked = true;
        askForToken();
      }
    },
  });
}

offerNotifications();
offerToken(start);
setInterval(() => tick(Date.now() + skewMs), 1000);
start();

// Connects the feed to the page.

import { demandToken, offerAccount, resetAccount } from "./account.js";
import { credential, shareCredential } from "./credential.js";
import { find, put } from "./dom.js";
import { joinFeed } from "./feed.js";
import { offerFilter } from "./filter.js";
import { Overview } from "./model.js";
import { forgetNews, notifyOfNews, offerNotifications } from "./notify.js";
import { SETTINGS } from "./settings.js";
import { tell } from "./tabs.js";
import { runClock, stopClock, tick } from "./time.js";
import { drawTimeline } from "./timeline.js";
import { draw } from "./view.js";

const board = find("#board");
let feed = new AbortController();
/** @type {{overview: Overview, heardAt: Date, signInBegan: number} | undefined} */
let shown;
let live = false;

/**
 * @param {string} state
 * @param {string} tone
 * @param {string} [problem]
 */
function showConnection(state, tone, problem) {
  live = state === "Live";
  put(find("#connection"), state, tone);
  put(find("#problem"), problem, tone);
  board.classList.toggle("stale", Boolean(problem));
  if (!live) document.title = problem ? `${state} · erun-status` : "erun-status";
}

function redraw() {
  if (!shown) return;
  const title = draw(shown.overview, redraw);
  if (live) document.title = title;
  board.hidden = false;
}

// What another token showed is not this one's to see.
function clear() {
  shown = undefined;
  board.hidden = true;
  draw(new Overview(), redraw);
  drawTimeline(new Overview());
  forgetNews();
}

/** @param {import("./feed.js").Loss} loss */
function showLoss({ cause, needsToken }) {
  stopClock();
  const remedy = SETTINGS.signIn ? "Sign in to go on." : "Enter a token to go on.";
  if (needsToken && !credential().token) {
    showConnection("Signed out", "plain", remedy);
    return;
  }
  const age = shown ? ` This is how things stood at ${shown.heardAt.toLocaleTimeString()}.` : "";
  showConnection("Disconnected", "bad", `${cause}${age} ${needsToken ? remedy : "Trying again."}`);
}

function start() {
  feed.abort();
  feed = new AbortController();
  const { began } = credential();
  if (shown && shown.signInBegan !== began) clear();
  if (!shown) showConnection("Connecting", "plain");
  resetAccount();

  let asked = false;
  joinFeed(credential(), feed.signal, {
    onOverview(overview, skewMs, leading) {
      if (asked) resetAccount();
      asked = false;
      shown = { overview, heardAt: new Date(), signInBegan: began };
      runClock(skewMs);
      showConnection("Live", "good");
      redraw();
      notifyOfNews(overview, leading);
    },
    onLost(loss) {
      showLoss(loss);
      if (loss.needsToken && !asked) demandToken(loss.cause);
      asked ||= loss.needsToken;
    },
  });
}

offerNotifications();
offerFilter(redraw);
addEventListener("visibilitychange", redraw);
addEventListener("hashchange", () => {
  const { view } = board.dataset;
  redraw();
  if (board.dataset.view === view) return;
  // As after loading a page, the keyboard and a screen reader start from the top.
  find("h1").focus({ preventScroll: true });
  scrollTo(0, 0);
});
setInterval(tick, 1000);
await offerAccount();
shareCredential(start);
// The other tabs answer with what they share.
tell("hello");
start();

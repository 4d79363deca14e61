// Draws an environment's own page: why it has its state, and what is wrong with its deploy.

import { causeOf, get } from "./api.js";
import { credential } from "./credential.js";
import { podsOf, splitCommand } from "./diagnosis.js";
import { find, instantiate, put, putFacts, repeat, slotsOf } from "./dom.js";
import { cardOf, fillCard } from "./environments.js";
import { keyOf } from "./model.js";
import { count } from "./words.js";

/**
 * @typedef {import("./model.js").Environment} Environment
 * @typedef {{name: string, observed: boolean, value?: string, detail?: string}} Signal
 * @typedef {{state: string, reason: string, advice?: string, signals: Signal[],
 *   warnings?: string[]}} Explanation
 * @typedef {{deploy: {HelmStatus: string, Pods: string},
 *   recommendedRecovery?: {reason: string}}} Health
 * @typedef {{explanation?: Explanation, health?: Health, problem?: string}} Answer
 */

// The stream does not say when only the pods change.
const REFRESH_MS = 10_000;

/** @type {Record<string, string>} */
const SIGNALS = { "managed-cloud": "Managed", power: "Power", deploy: "Deploy", idle: "Auto-stop" };

const page = find("#explanation");
const slot = slotsOf(page);
const card = slot("card").appendChild(instantiate("#environment"));

/** The environment that is shown, what was last asked about it, and the answer. */
let shown = { key: "", gist: "", dueAt: 0, answer: /** @type {Answer} */ ({}) };

/** @param {string} text */
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {Answer} answer */
function drawWhy({ explanation, health, problem }) {
  put(slot("problem"), problem);
  const { reason = "", advice, signals = [], warnings = [] } = explanation ?? {};
  put(slot("question"), explanation ? `Why it is ${explanation.state}` : "Why");
  put(slot("because"), explanation ? `${capital(reason)}.` : problem ? "" : "Asking the server…");
  // A recovery has its own place, with its command.
  const recovery = health?.recommendedRecovery?.reason;
  put(slot("advice"), advice && advice !== recovery ? `${capital(advice)}.` : "");
  putFacts(
    slot("signals"),
    signals.map(({ name, observed, value = "", detail }) => {
      const found = observed ? capital(value.replaceAll("-", " ")) : "Not observed";
      return [SIGNALS[name] ?? name, detail && detail !== recovery ? `${found}: ${detail}` : found];
    }),
  );
  put(slot("warnings"), warnings.join("\n"));
}

/**
 * @param {Environment} environment
 * @param {Answer} answer
 */
function drawDeploy({ deploy, silentSince }, { health }) {
  const { HelmStatus = "", Pods = "" } = health?.deploy ?? {};
  const failed = deploy?.verdict === "needs-recovery";
  const { advice, command } = splitCommand((failed && deploy.detail) || "");
  slot("release").hidden = !(failed || HelmStatus || Pods);
  slot("outdated").hidden = !silentSince;
  slot("described").hidden = !deploy?.description;
  put(slot("description"), deploy?.description);
  slot("recovery").hidden = !failed;
  put(slot("remedy"), `${capital(advice)}:`);
  if (slot("command").textContent !== command) put(slot("copy"), "Copy");
  put(slot("command"), command);

  const pods = podsOf(Pods);
  const unhealthy = pods?.filter((pod) => !pod.healthy) ?? [];
  slot("examined").hidden = !Pods;
  const all = count(pods?.length ?? 0, "pod");
  const verdict = unhealthy.length ? `${unhealthy.length} of ${all} unhealthy` : `${all}, healthy`;
  put(slot("census"), pods ? verdict : Pods);
  repeat(slot("pods"), "#pod", unhealthy, (item, { name, status, ready, restarts }) => {
    const part = slotsOf(item);
    put(part("pod"), name);
    put(part("status"), status);
    put(part("counts"), `${ready} ready${restarts === "0" ? "" : `, restarts: ${restarts}`}`);
  });
  slot("raw").hidden = !HelmStatus && !Pods;
  put(slot("output"), `${HelmStatus}\n\n${Pods}`.trim());
}

/**
 * @param {Environment} environment
 * @returns {Promise<Answer>}
 */
async function askAbout({ tenant, name }) {
  const ask = (/** @type {string} */ what) =>
    get(
      `environments/${encodeURIComponent(name)}/${what}?${new URLSearchParams({ tenant })}`,
      credential().token,
    );
  try {
    // In turn, so that a slow cluster holds just one of the browser's few connections.
    return { explanation: await ask("explanation"), health: (await ask("read-model")).health };
  } catch (error) {
    return { problem: causeOf(error) };
  }
}

/**
 * Draws the page, or with no environment empties it. It asks the server again when the
 * environment has changed by more than the passing of time.
 * @param {Environment | undefined} environment
 * @param {import("./model.js").Session[]} sessions Its own.
 * @param {() => void} redraw
 */
export function drawExplanation(environment, sessions, redraw) {
  const key = environment ? keyOf(environment.tenant, environment.name) : "";
  if (key !== shown.key) shown = { key, gist: "", dueAt: 0, answer: {} };
  page.hidden = !environment;
  const drawn = environment ?? { tenant: "", name: "", state: "" };
  fillCard(card, cardOf(drawn, sessions));
  drawWhy(shown.answer);
  drawDeploy(drawn, shown.answer);
  if (!environment) return;

  const ticking = ["diagnosedAt", "ageSeconds", "lastHeardAt", "stopAt"];
  const gist = JSON.stringify(environment, (name, value) => (ticking.includes(name) ? 0 : value));
  const due = !document.hidden && Date.now() > shown.dueAt;
  if (gist === shown.gist && !due) return;
  // No refresh is due until the answer has come, however slow the cluster is.
  const asking = { key, gist, dueAt: Number.POSITIVE_INFINITY, answer: shown.answer };
  shown = asking;
  askAbout(environment).then((answer) => {
    if (shown !== asking) return;
    Object.assign(shown, { answer, dueAt: Date.now() + REFRESH_MS });
    redraw();
  });
}

slot("copy").addEventListener("click", async () => {
  getSelection()?.selectAllChildren(slot("command"));
  try {
    await navigator.clipboard.writeText(slot("command").textContent ?? "");
    put(slot("copy"), "Copied");
  } catch {
    // The clipboard needs HTTPS or localhost.
    put(slot("copy"), "Selected");
  }
});

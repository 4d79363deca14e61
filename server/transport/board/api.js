// Calls to the server's /v1 routes.

/** An error that the server sent. */
export class Refusal extends Error {
  /** @param {{code: string, message: string}} body */
  constructor({ code, message }) {
    super(message);
    this.needsToken = code === "UNAUTHENTICATED" || code === "FORBIDDEN";
  }
}

/**
 * Returns a successful response, unread, or throws.
 * @param {string} route
 * @param {string} token
 * @param {AbortSignal} signal
 */
export async function request(route, token, signal) {
  const response = await fetch(`v1/${route}`, {
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    cache: "no-store",
    signal,
  });
  if (response.ok) return response;
  const body = await response.json();
  throw new Refusal(body.error ?? body);
}

/**
 * @param {string} route
 * @param {string} token
 */
export async function get(route, token) {
  return (await request(route, token, AbortSignal.timeout(30_000))).json();
}

/**
 * Says in a sentence why a call failed.
 * @param {unknown} error
 */
export const causeOf = (error) =>
  error instanceof Refusal ? `The server said: ${error.message}.` : "No answer from the server.";

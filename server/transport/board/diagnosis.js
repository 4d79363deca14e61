// Picks out of a deploy diagnosis what a person acts on.

/**
 * Splits a recovery's reason from the command that it ends with.
 * @param {string} detail
 */
export function splitCommand(detail) {
  const [, advice = detail, command = ""] = detail.match(/^(.*?): `(.*)`$/s) ?? [];
  return { advice, command };
}

/**
 * Reads the table of `kubectl get pods`. Returns nothing if the output has none.
 * @param {string} output
 */
export function podsOf(output) {
  // One cell may hold a single space, as in "5 (2m ago)".
  const rows = output.split("\n").map((line) => line.trim().split(/\s{2,}/));
  const start = rows.findIndex(([first, second]) => first === "NAME" && second === "READY");
  if (start < 0) return undefined;
  return rows
    .slice(start + 1)
    .filter(([, ready]) => /^\d+\/\d+$/.test(ready ?? ""))
    .map(([name, ready, status = "", restarts = "0"]) => {
      const [up, all] = ready.split("/");
      const done = status === "Completed" || status === "Succeeded";
      return {
        name,
        ready,
        status,
        restarts,
        healthy: done || (status === "Running" && up === all),
      };
    });
}

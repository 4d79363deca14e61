// What the URL says to show: #/, #/timeline or #/environments/TENANT/NAME, then ?q=WORDS&mine=1.

/**
 * @typedef {object} Route
 * @property {"now" | "timeline" | "environment"} view
 * @property {string} [tenant]
 * @property {string} [name]
 * @property {string} [query]
 * @property {boolean} [mine]
 */

/** @param {string} text */
function decode(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** @returns {Route} */
export function currentRoute() {
  const [path, ...search] = location.hash.split("?");
  const [, page, tenant, name] = path.split("/").map(decode);
  if (page === "environments" && name) return { view: "environment", tenant, name };
  const filter = new URLSearchParams(search.join("?"));
  const view = page === "timeline" ? "timeline" : "now";
  return { view, query: filter.get("q") ?? "", mine: filter.get("mine") === "1" };
}

/** @param {Route} route */
export function linkTo({ view, tenant = "", name = "", query, mine }) {
  if (view === "environment") {
    return `#/environments/${encodeURIComponent(tenant)}/${encodeURIComponent(name)}`;
  }
  const filter = new URLSearchParams({ ...(query && { q: query }), ...(mine && { mine: "1" }) });
  return `#/${view === "now" ? "" : view}${filter.size ? `?${filter}` : ""}`;
}

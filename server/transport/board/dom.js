// Text enters the page only through `textContent`, so it is never markup.

/**
 * @param {string} selector
 * @param {ParentNode} [root]
 */
export function find(selector, root = document) {
  const element = root.querySelector(selector);
  if (!(element instanceof HTMLElement)) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * Returns a copy of a template's element.
 * @param {string} selector
 */
export function instantiate(selector) {
  const { content } = /** @type {HTMLTemplateElement} */ (find(selector));
  return /** @type {HTMLElement} */ (find("*", content).cloneNode(true));
}

/**
 * Sets an element's text, and hides it if there is none. The same text is left
 * alone, so that it stays selected and a screen reader does not repeat it.
 * @param {HTMLElement} element
 * @param {string | undefined} text
 * @param {string} [tone]
 */
export function put(element, text, tone) {
  element.hidden = !text;
  if (element.textContent !== (text ?? "")) element.textContent = text ?? "";
  if (tone) element.dataset.tone = tone;
}

/**
 * Returns a function that finds an element's parts by their `data-slot`.
 * @param {HTMLElement} element
 */
export const slotsOf = (element) => (/** @type {string} */ name) =>
  find(`[data-slot=${name}]`, element);

/**
 * Gives `parent` a copy of a template for each item, and fills it. Copies are reused.
 * @template Item
 * @param {HTMLElement} parent
 * @param {string} template
 * @param {Item[]} items
 * @param {(element: HTMLElement, item: Item) => void} fill
 */
export function repeat(parent, template, items, fill) {
  while (parent.children.length > items.length) parent.lastElementChild?.remove();
  items.forEach((item, index) => {
    const element = parent.children[index] ?? parent.appendChild(instantiate(template));
    fill(/** @type {HTMLElement} */ (element), item);
  });
}

/**
 * Fills a <dl> with those of the facts that have a text.
 * @param {HTMLElement} list
 * @param {[label: string, text: string | undefined, tone?: string][]} facts
 */
export function putFacts(list, facts) {
  const known = facts.filter(([, text]) => text);
  repeat(list, "#fact", known, (row, [label, text, tone]) => {
    put(find("dt", row), label);
    put(find("dd", row), text, tone ?? "plain");
  });
}

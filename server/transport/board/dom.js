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

/** A section's list. It draws a page of items at a time, and only those that changed. */
export class List {
  #section;
  #limit;
  /** @type {Map<string, HTMLElement>} */
  #drawn = new Map();
  #redraw = () => {};

  /**
   * @param {string} selector
   * @param {number} firstPage
   */
  constructor(selector, firstPage) {
    this.#section = find(selector);
    this.#limit = firstPage;
    find(".more", this.#section).addEventListener("click", () => {
      const next = this.#limit;
      this.#limit += 100;
      this.#redraw();
      // The button may be gone now, so the keyboard goes on from the first new item.
      const item = /** @type {HTMLElement} */ (find("ul", this.#section).children[next]);
      item.tabIndex = -1;
      item.focus();
    });
  }

  /**
   * @template Item
   * @param {Item[]} items
   * @param {(item: Item) => HTMLElement} draw
   */
  show(items, draw) {
    this.#redraw = () => this.show(items, draw);
    this.#section.hidden = items.length === 0;
    put(find(".count", this.#section), items.length.toLocaleString());
    find(".more", this.#section).hidden = items.length <= this.#limit;

    const before = this.#drawn;
    this.#drawn = new Map();
    for (const item of items.slice(0, this.#limit)) {
      const content = JSON.stringify(item);
      this.#drawn.set(content, before.get(content) ?? draw(item));
    }
    for (const [content, element] of before) if (!this.#drawn.has(content)) element.remove();
    const list = find("ul", this.#section);
    let place = list.firstElementChild;
    for (const element of this.#drawn.values()) {
      if (element === place) place = place.nextElementSibling;
      else list.insertBefore(element, place);
    }
  }
}

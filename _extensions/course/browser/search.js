// Keep Quarto's search box, and replace its engine, which matches a query as one near-exact string.
// quarto-search.js calls these two global functions. The engine and the index load on the first query.

/** @typedef {import("./search-engine.js").SearchFunction} SearchFunction */

/** @type {Promise<SearchFunction> | undefined} */
let pendingEngine;

/** @returns {Promise<SearchFunction>} */
async function loadEngine() {
  const url = new URL("../search.json", import.meta.url);
  const [{ createSearch }, response] = await Promise.all([import("./search-engine.js"), fetch(url)]);
  if (!response.ok) throw new Error(`GET ${url} returned status ${response.status}`);
  return createSearch(await response.json());
}

Object.assign(window, {
  readSearchData() {
    pendingEngine ??= loadEngine().catch((error) => {
      pendingEngine = undefined; // the next query retries
      throw error;
    });
    return pendingEngine;
  },

  /**
   * @param {string} query
   * @param {SearchFunction} search the result of `readSearchData`
   * @param {{limit: number}} options
   */
  fuseSearch: (query, search, options) => search(query, options.limit),
});

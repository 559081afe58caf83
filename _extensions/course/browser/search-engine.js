// Rank the entries of search.json with MiniSearch (BM25) and the Porter stemmer.

// @ts-expect-error: the build copies this package into assets/
import MiniSearch from "./minisearch/index.js";
// @ts-expect-error: the build copies this package into assets/
import { stemmer } from "./stemmer/index.js";

/**
 * @typedef {object} Entry
 * @property {string} href
 * @property {string} title
 * @property {string} section
 * @property {string} text HTML
 * @property {string[]} [synonyms] present only if the entry defines the term in `section`
 */
/** @typedef {(query: string, limit: number) => Entry[]} SearchFunction */
/** @typedef {{id: number, terms: string[]}} Match */

const FIELD_BOOSTS = { title: 2, section: 3, synonyms: 3, text: 1 };
const TERM_BOOST = 1e6; // the query is the term that the entry defines
const SYNONYM_BOOST = 1e3;
const PHRASE_BOOST = 3; // the entry has the query's words consecutively
const MIN_FUZZY_LENGTH = 5;
const EXCERPT_LENGTH = 220;
const EXCERPT_CONTEXT_LENGTH = 60;
const STOP_WORDS = new Set(
  "a an and are between can do does for how i in is it of on or the to versus vs what whats when which why".split(" "),
);
// In a script that has no spaces between words, each character is a token.
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]`;
const WORD = new RegExp(String.raw`${UNSPACED}|(?:(?!${UNSPACED})[\p{L}\p{N}\p{M}]|\b['’^]\b)+`, "gu");
const HYPHENATED_WORD = /\b\w+(?:[-–]\w+)+/g;

/**
 * Split `text` into lower-case words with no accents, superscripts or apostrophes: R² and R^2 become r2.
 * @param {string} text
 * @returns {string[]}
 */
function tokenize(text) {
  const normalized = text.normalize("NFKD").toLowerCase();
  return normalized.replace(/[\u0300-\u036f'’^]/g, "").match(WORD) ?? [];
}

/**
 * Also emit each hyphenated word as one token, so that "qq" matches "Q-Q".
 * @param {string} text
 */
function tokenizeField(text) {
  return [...tokenize(text), ...(text.match(HYPHENATED_WORD) ?? []).map((word) => tokenize(word).join(""))];
}

/**
 * Return the words of `text` without stop words, unless it has no others.
 * @param {string} text
 */
function extractKeywords(text) {
  const words = tokenize(text);
  const keywords = words.filter((word) => !STOP_WORDS.has(word));
  return keywords.length ? keywords : words;
}

/**
 * Return a key that is equal for "p-values", "P value" and "what is a p-value".
 * @param {string} text
 */
function getNameKey(text) {
  return extractKeywords(text).map(stemmer).join("");
}

/**
 * Return HTML for the text around the first match, with every matching word marked.
 * @param {string} text
 * @param {string[]} stems
 */
function buildExcerpt(text, stems) {
  const matches = [...text.matchAll(WORD)].filter(([word]) => stems.includes(stemmer(tokenize(word).join(""))));
  const contextStart = text.length > EXCERPT_LENGTH ? (matches[0]?.index ?? 0) - EXCERPT_CONTEXT_LENGTH : 0;
  const start = contextStart > 0 ? text.lastIndexOf(" ", contextStart) + 1 || contextStart : 0;
  const end = start + EXCERPT_LENGTH + text.slice(start + EXCERPT_LENGTH).search(/[^\w]|$/);
  const excerpt = document.createElement("p");
  if (start > 0) excerpt.append("…");
  let position = start;
  for (const { 0: word, index } of matches.filter((match) => match.index < end)) {
    const mark = Object.assign(document.createElement("mark"), { className: "search-match", textContent: word });
    excerpt.append(text.slice(position, index), mark);
    position = index + word.length;
  }
  excerpt.append(text.slice(position, end), end < text.length ? "…" : "");
  return excerpt.innerHTML;
}

/**
 * Index `entries`, and return a function that searches them.
 * @param {Entry[]} entries
 * @returns {SearchFunction}
 */
export function createSearch(entries) {
  const decoder = document.createElement("textarea");
  const records = entries.map((entry, id) => {
    decoder.innerHTML = entry.text;
    const text = decoder.value;
    return {
      ...entry,
      id,
      text,
      termKey: entry.synonyms && getNameKey(entry.section),
      // The entry for the top of a page has no section, and ranks as a synonym of the page's title.
      synonymKeys: (entry.section ? entry.synonyms : [entry.title])?.map(getNameKey),
      words: ` ${tokenize(`${entry.title} ${entry.section} ${text}`).join(" ")} `,
    };
  });
  const index = new MiniSearch({
    fields: Object.keys(FIELD_BOOSTS),
    tokenize: tokenizeField,
    processTerm: stemmer,
  });
  index.addAll(records);

  return (query, limit) => {
    const key = getNameKey(query);
    const phrase = ` ${tokenize(query).join(" ")} `;
    const options = {
      boost: FIELD_BOOSTS,
      tokenize: extractKeywords,
      /** @type {(stem: string, position: number, stems: string[]) => boolean} */
      prefix: (_stem, position, stems) => position === stems.length - 1, // the last word may be incomplete
      /** @param {string} stem */
      fuzzy: (stem) => stem.length >= MIN_FUZZY_LENGTH && 0.2,
      /** @param {number} id */
      boostDocument(id) {
        const { termKey, synonymKeys, words } = records[id];
        const boost = termKey === key ? TERM_BOOST : synonymKeys?.includes(key) ? SYNONYM_BOOST : 1;
        return words.includes(phrase) ? boost * PHRASE_BOOST : boost;
      },
    };
    /** @type {Match[]} */
    let matches = index.search(query, { ...options, combineWith: "AND" });
    if (!matches.length) matches = index.search(query, { ...options, combineWith: "OR" });
    return matches.slice(0, limit).map(({ id, terms }) => ({
      ...entries[id],
      text: buildExcerpt(records[id].text, terms),
    }));
  };
}

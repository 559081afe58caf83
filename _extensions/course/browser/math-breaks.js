// Controls where a formula wraps. KaTeX ends a box after every top-level operator, even inside brackets.
// This regroups its atoms into nested inline blocks, each of which wraps only if it is wider than a line.

/** @typedef {{ atom: Element, strut: Element | null, depth: number }} Atom depth counts the enclosing brackets */

const regroupedFormulas = new WeakSet();

/**
 * Makes a display formula wrap before a relation such as "=" or at a wide space; failing that, before an
 * operator such as "+"; and never inside brackets.
 * @param {Element} formula
 */
export function regroupDisplayFormula(formula) {
  for (const boxes of takeBoxRuns(formula)) {
    const clauses = splitBefore(listAtoms(boxes), startsClause).map((clause) => {
      const terms = splitBefore(clause, ({ atom, depth }) => !depth && atom.matches(".mbin"));
      return createSpan("math-group", terms.map(createBox));
    });
    boxes[0].before(...clauses);
    for (const box of boxes) box.remove();
  }
}

/**
 * Keeps each bracketed part of an inline formula on one line, unless it is wider than the line.
 * @param {Element} formula
 */
export function regroupInlineFormula(formula) {
  for (const boxes of takeBoxRuns(formula)) {
    const atoms = listAtoms(boxes);
    const startsOutsideBrackets = (/** @type {Element} */ box) =>
      !atoms.find(({ atom }) => atom.parentElement === box)?.depth;
    for (const group of splitBefore(boxes, startsOutsideBrackets).filter(({ length }) => length > 1)) {
      const wrapper = createSpan("math-group", []);
      group[0].before(wrapper);
      wrapper.append(...group);
    }
  }
}

/**
 * Returns the runs of adjacent boxes, between line breaks and tags, the first time that KaTeX's output is seen.
 * @param {Element} formula
 */
function takeBoxRuns(formula) {
  const root = formula.querySelector(".katex-html");
  if (!root || regroupedFormulas.has(root)) return [];
  regroupedFormulas.add(root);
  const boxes = [...root.querySelectorAll(":scope > .katex-base")];
  return splitBefore(boxes, (box) => !box.previousElementSibling?.matches(".katex-base"));
}

/**
 * @param {Element[]} boxes
 * @returns {Atom[]}
 */
function listAtoms(boxes) {
  let depth = 0;
  return boxes.flatMap((box) => {
    const strut = box.querySelector(":scope > .katex-strut");
    return [...box.querySelectorAll(":scope > :not(.katex-strut)")].map((atom) => {
      const result = { atom, strut, depth };
      // \big( is an ordinary atom. \left( … \right) is a single inner atom, and so cannot wrap.
      const isSized = atom.matches(".mord:has(> .delimsizing, > .mord > .delimsizing)");
      const text = atom.textContent ?? "";
      if (atom.matches(".mopen") || (isSized && /^[([{]/.test(text))) depth += 1;
      if ((atom.matches(".mclose") && !/^[!?]/.test(text)) || (isSized && /^[)\]}]/.test(text))) {
        depth = Math.max(depth - 1, 0);
      }
      return result;
    });
  });
}

/**
 * @param {Atom} current
 * @param {Atom} previous
 */
function startsClause({ atom, depth }, previous) {
  const isWideSpace = (/** @type {Element} */ element) =>
    element.matches(".mspace") && Number.parseFloat(/** @type {HTMLElement} */ (element).style.marginRight) >= 1;
  if (depth || atom.matches(".mspace")) return false;
  return isWideSpace(previous.atom) || (atom.matches(".mrel") && !previous.atom.matches(".mrel"));
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T, previous: T) => boolean} startsGroup
 */
function splitBefore(items, startsGroup) {
  /** @type {T[][]} */
  const groups = [];
  items.forEach((item, index) => {
    if (!index || startsGroup(item, items[index - 1])) groups.push([]);
    groups[groups.length - 1].push(item);
  });
  return groups;
}

/**
 * Returns an unbreakable box. It takes its height from the struts of the boxes that `atoms` came from.
 * @param {Atom[]} atoms
 */
function createBox(atoms) {
  const struts = [...new Set(atoms.map(({ strut }) => strut))].flatMap((strut) => (strut ? [strut.cloneNode()] : []));
  return createSpan("katex-base", [...struts, ...atoms.map(({ atom }) => atom)]);
}

/**
 * @param {string} className
 * @param {Node[]} children
 */
function createSpan(className, children) {
  const span = Object.assign(document.createElement("span"), { className });
  span.append(...children);
  return span;
}

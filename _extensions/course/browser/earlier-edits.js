// Finds the edits that were stored for an earlier version of a cell, and offers them to the student.
// An edit's key holds the source that it replaced, so it is matched to the most similar current cell.

/** @typedef {{ key: string, original: string, code: string }} StoredEdit */
/** @typedef {{ isEdited: () => boolean, setCode: (code: string) => void }} Editor */
/**
 * The functions of the untyped modules, which are passed in so that the type checker does not follow imports.
 * @typedef {object} Services
 * @property {string} editKeyPrefix
 * @property {(cell: HTMLElement) => string} getEditKey
 * @property {(cell: HTMLElement) => Editor} openEditor
 * @property {(tag: string, attributes?: object, ...children: (Node | string)[]) => HTMLElement} html
 * @property {(phrase: string) => string} word
 */

const MIN_SIMILARITY = 0.4;

/**
 * Adds a button for each stored edit whose cell has changed. Only the student's Discard deletes one.
 * @param {Services} services
 */
export async function offerEarlierEdits(services) {
  const { editKeyPrefix, getEditKey, openEditor, html } = services;
  const cells = findCells(document);
  const currentKeys = new Set(cells.map(getEditKey));
  const edits = readStoredEdits(editKeyPrefix).filter(({ key }) => !currentKeys.has(key));
  if (!edits.length) return;
  const otherCells = await fetchOtherFormatCells();
  const otherKeys = new Set(otherCells.map(getEditKey));
  for (const edit of edits.filter(({ key }) => !otherKeys.has(key))) {
    const match = findMostSimilarCell(edit, [...cells, ...otherCells]);
    if (match && cells.includes(match)) {
      const editor = openEditor(match);
      match.querySelector(".live-bar")?.prepend(createButton(services, edit, editor));
    } else {
      // The reading page lists every edit that has no cell on it, so that each one can be recovered.
      const header = document.querySelector("main #title-block-header");
      header?.after(html("div", { class: "live-bar" }, createButton(services, edit)));
    }
  }
}

/**
 * @param {Document} page
 * @returns {HTMLElement[]}
 */
function findCells(page) {
  return [...page.querySelectorAll("[data-code]")].map((cell) => /** @type {HTMLElement} */ (cell));
}

/**
 * @param {string} editKeyPrefix
 * @returns {StoredEdit[]} the edits of this lecture, or none if the browser denies access to storage
 */
function readStoredEdits(editKeyPrefix) {
  try {
    return Object.entries(localStorage)
      .filter(([key]) => key.startsWith(editKeyPrefix))
      .map(([key, code]) => ({ key, code, original: decodeURIComponent(key.slice(key.lastIndexOf(" ") + 1)) }));
  } catch {
    return [];
  }
}

/** A lecture's deck and reading page share their edits, but each has cells that the other lacks. */
async function fetchOtherFormatCells() {
  const [directory, filename] = location.pathname.split("/").slice(-2);
  const otherDirectory = { slides: "lectures", lectures: "slides" }[directory];
  if (!otherDirectory) return [];
  try {
    const response = await fetch(`../${otherDirectory}/${filename}`);
    return findCells(new DOMParser().parseFromString(await response.text(), "text/html"));
  } catch {
    return [];
  }
}

/**
 * @param {StoredEdit} edit
 * @param {HTMLElement[]} cells the first of them wins a tie
 */
function findMostSimilarCell(edit, cells) {
  const features = extractFeatures(edit.original);
  const scores = cells.map((cell) => {
    const cellFeatures = extractFeatures(decodeURIComponent(cell.dataset.code ?? ""));
    const sharedCount = [...features].filter((feature) => cellFeatures.has(feature)).length;
    return (2 * sharedCount) / (features.size + cellFeatures.size || 1); // the Dice coefficient
  });
  const bestScore = Math.max(...scores);
  return bestScore >= MIN_SIMILARITY ? cells[scores.indexOf(bestScore)] : undefined;
}

/**
 * Returns the tokens of `code` and its pairs of adjacent tokens. Most of them survive a renamed variable.
 * @param {string} code
 */
function extractFeatures(code) {
  const tokens = code.match(/\w+|\S/g) ?? [];
  return new Set(tokens.flatMap((token, index) => [token, `${token} ${tokens[index + 1]}`]));
}

/**
 * @param {Services} services
 * @param {StoredEdit} edit
 * @param {Editor} [editor] absent if no cell matches
 */
function createButton({ html, word }, edit, editor) {
  const title = word("Your edit of an earlier version");
  const button = html("button", { type: "button", class: "earlier-edit", onclick: showDialog }, title);

  function showDialog() {
    /** @type {(label: string, action: () => unknown) => HTMLElement} */
    const createAction = (label, action) => html("button", { type: "button", onclick: action }, label);
    const restoreEdit = () => {
      if (editor?.isEdited() && !confirm(word("Replace your current edit of this cell?"))) return;
      dialog.close();
      editor?.setCode(edit.code);
    };
    const discardEdit = () => {
      if (!confirm(word("Delete this edit permanently?"))) return;
      localStorage.removeItem(edit.key);
      dialog.close();
      button.remove();
    };
    const dialog = document.createElement("dialog");
    Object.assign(dialog, { className: "earlier-edit-dialog", ariaLabel: title, onclose: () => dialog.remove() });
    dialog.append(
      html("p", {}, word("The cell has changed since you made this edit. Its variables may now have other names.")),
      html("pre", { tabindex: 0 }, edit.code),
      html("details", {}, html("summary", {}, word("The cell as it was")), html("pre", {}, edit.original)),
      html(
        "div",
        { class: "live-bar" },
        createAction(word("Discard"), discardEdit),
        ...(editor ? [createAction(word("Restore"), restoreEdit)] : []),
        createAction(word("Close"), () => dialog.close()),
      ),
    );
    // A key pressed in the dialog must not reach the deck.
    for (const type of ["keydown", "keypress"]) {
      dialog.addEventListener(type, (/** @type {Event} */ event) => event.stopPropagation());
    }
    document.body.append(dialog);
    dialog.showModal();
  }

  return button;
}

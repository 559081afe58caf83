// A student's edit of a cell, kept in this browser. If the author changes the cell, earlier-edits.js offers it.
// A lecture's slides and reading page share it.
const site = new URL("..", import.meta.url).pathname;
const lecture = location.pathname.split("/").pop().replace(/\.html$/, "");

export const editKeyPrefix = `edit ${site} ${lecture} `;

export function getEditKey(root) {
  const twins = [...root.ownerDocument.querySelectorAll("[data-code]")].filter((one) => one.dataset.code === root.dataset.code);
  return `${editKeyPrefix}${twins.indexOf(root)} ${root.dataset.code}`;
}

export function editOf(root, onChangeElsewhere = () => {}) {
  const key = getEditKey(root);
  addEventListener("storage", (event) => event.key === key && onChangeElsewhere());
  addEventListener("pageshow", (event) => event.persisted && onChangeElsewhere());
  // A browser may refuse to store anything. The cell works all the same.
  const guarded = (use) => {
    try {
      return use(localStorage);
    } catch {
      return undefined;
    }
  };
  return {
    read: () => guarded((store) => store.getItem(key)), // null if there is none, and undefined if refused
    write: (code) => guarded((store) => (code === null ? store.removeItem(key) : store.setItem(key, code))),
  };
}

// A homework page: shows the variant that the student's ID selects, keeps the answers, and saves them as a file.
// The page holds no key, so nothing is marked here.

/** @typedef {HTMLInputElement | HTMLTextAreaElement} Field */
/** @typedef {Record<string, string[]>} Answers */

const panel = /** @type {HTMLFormElement} */ (document.querySelector("form.student-id"));
const idField = /** @type {HTMLInputElement} */ (panel.querySelector("input"));
const assignment = panel.dataset.assignment ?? "";
const versions = (panel.dataset.versions ?? "").split(" ");
const storagePrefix = `homework ${location.pathname.replace(/\.html$/, "")}`;
let student = "";
let variant = 0;

/**
 * Repeats `choose_variant` in lessonlib/teaching/recording.py. Every product stays below 2^53.
 * @param {string} studentId
 */
function chooseVariant(studentId) {
  let digest = 0;
  for (const byte of new TextEncoder().encode(`${studentId.toLowerCase()} ${assignment}`)) {
    digest = (digest + byte + 7919) ** 2 % 67108859;
  }
  return (digest % versions.length) + 1;
}

/**
 * Calls `action` on localStorage. If the browser blocks storage, the page works without it.
 * @param {(storage: Storage) => string | null | void} action
 */
function useStorage(action) {
  try {
    return action(localStorage) ?? null;
  } catch {
    return null;
  }
}

const getAnswersKey = () => `${storagePrefix} answers ${student.toLowerCase()}`;
const isChoice = (/** @type {Field} */ field) => field.type === "radio" || field.type === "checkbox";

/** Returns the fields of the visible variant, grouped by the name of their answer. */
function groupFields() {
  const fields = /** @type {Field[]} */ ([...document.querySelectorAll("[data-answer]")]);
  const visible = fields.filter((field) => !field.closest(".variant:not(.selected)"));
  return Map.groupBy(visible, (field) => field.dataset.answer ?? "");
}

/** @returns {Answers} */
function readAnswers() {
  const entries = [...groupFields()].map(([name, fields]) => {
    const values = fields.filter((field) => !isChoice(field) || field.matches(":checked")).map((field) => field.value);
    return /** @type {const} */ ([name, values]);
  });
  return Object.fromEntries(entries.filter(([, values]) => values.some((value) => value.trim())));
}

function restoreAnswers() {
  /** @type {{answers?: Answers, version?: string}} */
  const stored = JSON.parse(useStorage((storage) => storage.getItem(getAnswersKey())) ?? "{}");
  const { answers = {}, version = versions[variant - 1] } = stored;
  document.querySelector(".outdated-answers")?.toggleAttribute("hidden", version === versions[variant - 1]);
  for (const [name, fields] of groupFields()) {
    const values = Object.hasOwn(answers, name) ? answers[name] : [];
    fields.forEach((field, index) => {
      if (field instanceof HTMLInputElement && isChoice(field)) field.checked = values.includes(field.value);
      else field.value = values[index] ?? "";
    });
  }
  showProgress();
}

function showProgress() {
  const progress = /** @type {HTMLElement} */ (document.querySelector(".answer-count"));
  progress.textContent = (progress.dataset.template ?? "")
    .replace("{count}", String(Object.keys(readAnswers()).length))
    .replace("{total}", String(groupFields().size));
}

function selectStudent() {
  student = idField.value.trim();
  variant = chooseVariant(student);
  useStorage((storage) => storage.setItem(`${storagePrefix} student`, student));
  for (const element of document.querySelectorAll(".variant")) {
    element.classList.toggle("selected", element.getAttribute("data-variant") === String(variant));
  }
  document.body.classList.add("has-student");
  restoreAnswers();
  dispatchEvent(new Event("resize")); // lays out the formulas that have just become visible
}

function saveAnswerFile() {
  const invalid = [...groupFields().values()].flat().find((field) => !field.checkValidity());
  if (invalid) return void invalid.reportValidity();
  const content = { format: 1, assignment, version: versions[variant - 1], student, variant, answers: readAnswers() };
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(content, null, 2)], { type: "application/json" }));
  link.download = `${assignment}-${student}.json`;
  link.click();
}

panel.addEventListener("submit", (event) => {
  event.preventDefault();
  selectStudent();
});
// The questions are hidden while the ID differs from the selected one, so a file never carries a stale ID.
idField.addEventListener("input", () =>
  document.body.classList.toggle("has-student", idField.value.trim() === student && variant > 0),
);
document.addEventListener("input", (event) => {
  if (!(event.target instanceof Element && event.target.matches("[data-answer]"))) return;
  const stored = { version: versions[variant - 1], answers: readAnswers() };
  useStorage((storage) => storage.setItem(getAnswersKey(), JSON.stringify(stored)));
  showProgress();
});
addEventListener("storage", (event) => event.key === getAnswersKey() && restoreAnswers());
document.querySelector("button.save-answers")?.addEventListener("click", saveAnswerFile);

idField.value = useStorage((storage) => storage.getItem(`${storagePrefix} student`)) ?? "";
if (idField.checkValidity()) selectStudent();

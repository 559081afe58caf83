// A deck's drawings, kept in this browser. A few minutes of chalk would fill localStorage, so this is IndexedDB.
// Strokes are only ever added, so two tabs cannot overwrite each other's.
const drawingStore = (() => {
  const deck = location.pathname.replace(/\.html$/, "");
  let database;

  const open = () =>
    new Promise((resolve, reject) => {
      const request = indexedDB.open("drawings");
      request.onupgradeneeded = () => request.result.createObjectStore("strokes", { autoIncrement: true }).createIndex("deck", "deck");
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });

  async function transact(use) {
    const transaction = (await (database ??= open())).transaction("strokes", "readwrite");
    use(transaction.objectStore("strokes"));
    await new Promise((resolve, reject) => Object.assign(transaction, { oncomplete: resolve, onabort: reject }));
  }

  const eachRecord = (use) =>
    transact((store) => {
      store.index("deck").openCursor(deck).onsuccess = ({ target: { result: cursor } }) => cursor && (use(cursor), cursor.continue());
    });

  // What a slide is known by. One with no heading is named after the one before.
  function labels() {
    let name = "";
    return Reveal.getSlides().map((slide) => {
      const body = slide.cloneNode(true);
      for (const part of body.querySelectorAll("h1, h2, aside, style, .katex-html, .mermaid-js, [data-live], [data-demo]")) part.remove();
      name = slide.id || `${name}+`;
      return { slide, name, words: body.textContent.replace(/\s/g, "") };
    });
  }
  let known;
  const slides = () => (known ??= labels());

  // A slide may since have been moved, and have been given a new heading or new words.
  function slideOf(record) {
    const named = slides().find(({ name }) => name === record.name);
    const worded = slides().filter(({ words }) => words && words === record.words);
    return worded.length === 1 ? worded[0] : named;
  }

  return {
    // Each stroke is { slide, surface, events }. Those of a slide that is gone stay, in case it comes back.
    async read() {
      const strokes = [];
      await eachRecord((cursor) => {
        const { slide, name, words } = slideOf(cursor.value) ?? {};
        if (!slide) return;
        if (name !== cursor.value.name || words !== cursor.value.words) cursor.update({ ...cursor.value, name, words });
        strokes.push({ ...cursor.value, slide });
      });
      return strokes;
    },
    add: (strokes) =>
      transact((store) => {
        for (const { slide, surface, events } of strokes) {
          const { name, words } = slides().find((each) => each.slide === slide);
          store.add({ deck, name, words, surface, events });
        }
      }),
    clear: () => eachRecord((cursor) => cursor.delete()),
  };
})();

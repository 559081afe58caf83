// Speaker view. Reveal has its preview and the projected deck each follow the other, late, so that quick presses
// send both back. Here the projected deck alone decides where we are.
{
  const messageOf = (event) => (/^\{.*\}$/s.test(event.data) ? JSON.parse(event.data) : {});
  let obey;
  // This script is not deferred, so that it hears each message before Reveal does.
  addEventListener("message", (event) => obey?.(event));
  deckReady.then(() => (isPreview ? Reveal.getConfig().postMessageEvents && followTheProjector() : dressSpeakerWindow()));

  function followTheProjector() {
    const ask = (method, ...args) => parent.opener.postMessage(JSON.stringify({ method, args }), "*");
    Reveal.getConfig().postMessageEvents = false;

    const linear = Reveal.getConfig().navigationMode === "linear";
    const keys = { next: [32, 34, 78], prev: [33, 80], right: [39, 76], down: [40, 74], left: [37, 72], up: [38, 75] };
    const inLine = { right: "next", down: "next", left: "prev", up: "prev" };
    for (const [method, keyCodes] of Object.entries(keys)) {
      const move = (event) => ask(event.shiftKey && event.keyCode === 32 ? "prev" : (linear && inLine[method]) || method);
      for (const keyCode of keyCodes) Reveal.addKeyBinding(keyCode, move);
    }

    // Any other move made in the preview, such as by a link, is passed on. One that it was told to make is not.
    let told = false;
    obey = (event) => {
      const { method, args } = messageOf(event);
      if (method !== "setState") return;
      event.stopImmediatePropagation();
      told = true;
      Reveal.setState(...args);
      told = false;
    };
    for (const type of ["slidechanged", "fragmentshown", "fragmenthidden", "paused", "resumed"]) {
      Reveal.on(type, () => told || ask("setState", { ...Reveal.getState(), overview: undefined }));
    }
  }

  // That window is handed the notes' HTML alone, with no styles for their maths or their cues.
  function dressSpeakerWindow() {
    let speaker;
    addEventListener("message", (event) => {
      if (messageOf(event).namespace !== "reveal-notes" || event.source === speaker) return;
      speaker = event.source;
      const { documentElement, head } = speaker.document;
      if (documentElement.dataset.theme) return; // dressed before this deck was reloaded
      documentElement.dataset.theme = "light";
      for (const link of document.querySelectorAll("link[rel=stylesheet]")) {
        if ((link.dataset.source ?? link.href).includes("site_libs/")) continue;
        head.append(Object.assign(speaker.document.createElement("link"), { rel: "stylesheet", href: link.href }));
      }
    });
    // Each slide's notes open at the top, where its cues are.
    Reveal.on("slidechanged", () => speaker?.closed === false && speaker.document.querySelector("#speaker-controls").scrollTo(0, 0));
  }
}

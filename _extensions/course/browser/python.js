// The page's one Python. It runs in a worker, so that a cell that never ends can be stopped.
import { html, setText } from "./elements.js";
import { distrustFiles, pythonFiles } from "./python-files.js";
import { word } from "./words.js";

const PATIENCE = 3000; // milliseconds for which a running cell may keep another widget waiting
const DOWNLOAD_SHARE = 0.8; // of the progress bar; the rest is starting up

const couldNotLoad = (reason) => word("Python could not load: {reason}.", { reason });

class Python extends EventTarget {
  status = { phase: "idle" }; // then "loading", and "ready" or "failed"
  #worker;
  #jobs = []; // the first is the one running, once Python is ready
  #impatience;

  load() {
    if (this.status.phase === "idle") this.#start();
  }

  retry() {
    if (this.status.phase !== "loading") this.#start();
  }

  async #start() {
    this.#discardWorker();
    this.#announce({ phase: "loading", share: 0 });
    if (!window.Worker || !window.WebAssembly) return this.#fail(word("this browser has no WebAssembly"));
    try {
      const files = await pythonFiles((part) => {
        const share = DOWNLOAD_SHARE * part;
        if (share > this.status.share + 0.02) this.#announce({ phase: "loading", share });
      });
      this.#worker = new Worker(URL.createObjectURL(files["python-worker.js"]), { type: "module" });
      this.#worker.onmessage = ({ data }) => this.#receive(data);
      this.#worker.onerror = ({ message }) => this.#receive({ phase: "failed", reason: message });
      this.#worker.postMessage({ files, site: new URL("pyodide/", import.meta.url).href });
    } catch (error) {
      this.#fail(error.message);
    }
  }

  // Calls a function in lessonlib.browser.cells. `onOutput` hears what it prints; `signal` stops it.
  call(name, parameters, { onOutput, signal } = {}) {
    return new Promise((resolve, reject) => {
      const job = { name, parameters, onOutput, resolve, reject };
      signal?.addEventListener("abort", () => this.#cancel(job, word("Stopped.")));
      // Quick jobs go before runs that have not begun, which would otherwise be stopped for keeping them waiting.
      const ahead = this.#jobs.filter((other) => onOutput || other.started || !other.onOutput);
      this.#jobs.splice(ahead.length, 0, job);
      if (this.status.phase === "failed") this.retry();
      this.load();
      this.#advance();
    });
  }

  #advance() {
    const [job, waiting] = this.#jobs;
    if (this.status.phase !== "ready" || !job) return;
    if (!job.started) this.#worker.postMessage({ name: job.name, parameters: job.parameters });
    job.started = true;
    if (waiting && job.onOutput) {
      const giveWay = () => this.#cancel(job, word("Stopped, to let something else run."));
      this.#impatience ??= setTimeout(giveWay, PATIENCE);
    }
  }

  #receive(message) {
    if (message.phase === "failed") {
      distrustFiles();
      return this.#fail(message.reason ?? word("its files are damaged"));
    }
    if (message.crash) {
      return this.#cancel(this.#jobs[0], word("Python stopped, and will restart: {reason}", { reason: message.crash }));
    }
    if (message.phase) this.#announce(message);
    else if (message.output) return this.#jobs[0].onOutput?.(...message.output);
    else this.#remove(this.#jobs[0]).resolve(message.result);
    this.#advance();
  }

  #cancel(job, reason) {
    if (!this.#jobs.includes(job)) return;
    this.#remove(job).reject(new Error(reason));
    if (job.started) this.#start(); // nothing short of ending the worker interrupts it
  }

  #remove(job) {
    clearTimeout(this.#impatience);
    this.#impatience = undefined;
    this.#jobs = this.#jobs.filter((other) => other !== job);
    return job;
  }

  #fail(reason) {
    this.#discardWorker();
    this.#announce({ phase: "failed", reason });
    for (const job of this.#jobs.splice(0)) job.reject(new Error(couldNotLoad(reason)));
  }

  #discardWorker() {
    if (this.#worker) this.#worker.onmessage = this.#worker.onerror = null;
    this.#worker?.terminate();
    this.#worker = undefined;
  }

  #announce(status) {
    this.status = status;
    this.dispatchEvent(new Event("status"));
  }
}

export const python = new Python();

// A line that shows how the loading goes. It also keeps `data-python` on the widget, which is "ready" only
// once `prepare` has finished.
export function statusLine(root, prepare = async () => {}) {
  const words = html("span");
  const bar = html("progress", { "aria-label": word("Loading Python") });
  const retry = html("button", { type: "button", onclick: () => python.retry() }, word("Try again"));
  const show = (phase, text) => {
    root.dataset.python = phase;
    setText(words, text);
  };
  const update = async () => {
    const { phase, reason, share = 0 } = python.status;
    bar.value = share;
    if (phase === "idle") return show(phase, "");
    if (phase === "loading") return show(phase, word("Loading Python"));
    if (phase === "failed") return show(phase, couldNotLoad(reason));
    try {
      await prepare();
      if (python.status.phase === "ready") show("ready", "");
    } catch (error) {
      show("failed", error.message);
    }
  };
  python.addEventListener("status", update);
  update();
  return html("div", { class: "python-status" }, words, bar, retry);
}

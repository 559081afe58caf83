// Fetches Python's files and keeps them, so that Python can start again after Stop with the server gone.
import { word } from "./words.js";

const STALL = 20_000; // milliseconds in which nothing at all arrives
const ABOUT = 19e6; // bytes in all. A compressing server's Content-Length would mislead.
const RUNTIME = ["pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json", "python_stdlib.zip"];

const kept = new Map(); // a Blob for each path
let cache = "default";

// After files that would not start, the browser's cache may hold the same ones.
export function distrustFiles() {
  kept.clear();
  cache = "reload";
}

// Resolves to each file's Blob, by its name. `onProgress` hears the share that has come.
export async function pythonFiles(onProgress) {
  const downloads = new AbortController();
  let received = [...kept.values()].reduce((sum, blob) => sum + blob.size, 0);
  let watchdog;
  const heard = (bytes) => {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => downloads.abort(new Error(word("the download has stalled"))), STALL);
    onProgress(Math.min((received += bytes) / ABOUT, 1));
  };
  const get = async (path) => {
    if (!kept.has(path)) kept.set(path, await download(path, downloads.signal, heard));
    return kept.get(path);
  };
  try {
    heard(0);
    const { wheels } = JSON.parse(await (await get("python.json")).text());
    await Promise.all(["python-worker.js", ...RUNTIME.map((name) => `pyodide/${name}`), ...wheels].map(get));
    return Object.fromEntries([...kept].map(([path, blob]) => [nameOf(path), blob]));
  } catch (error) {
    cache = "reload";
    downloads.abort(error); // which keeps the earlier reason, if it has stalled
    throw downloads.signal.reason;
  } finally {
    clearTimeout(watchdog);
  }
}

const nameOf = (path) => path.split("/").pop();
const typeOf = (path) => (path.endsWith(".wasm") ? "application/wasm" : path.endsWith("js") ? "text/javascript" : "");

async function download(path, signal, heard) {
  const file = nameOf(path);
  const chunks = [];
  try {
    const response = await fetch(new URL(path, import.meta.url), { signal, cache });
    if (!response.ok) throw new Error(response.statusText);
    await response.body.pipeTo(new WritableStream({ write: (chunk) => (chunks.push(chunk), heard(chunk.length)) }));
  } catch {
    throw new Error(word("{file} could not be fetched", { file }));
  }
  const blob = new Blob(chunks, { type: typeOf(path) });
  if (/^\s*</.test(await blob.slice(0, 200).text())) {
    throw new Error(word("a web page came in place of {file}, perhaps from a filter or a sign-in", { file }));
  }
  return blob;
}

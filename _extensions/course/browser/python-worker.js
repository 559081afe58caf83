// Starts Pyodide from the files that it is sent, then answers calls to lessonlib.browser.cells one at a time.
const fail = (error) => postMessage({ phase: "failed", reason: lastLine(error) });
const lastLine = (error) => String(error.message ?? error).trim().split("\n").pop();

// Pyodide would wait for ever if its WebAssembly were damaged.
const { instantiateStreaming } = WebAssembly;
WebAssembly.instantiateStreaming = (...parameters) =>
  instantiateStreaming(...parameters).catch((error) => (fail(error), Promise.reject(error)));

async function start({ files, site }) {
  const plainFetch = fetch;
  self.fetch = async (address) => new Response(files[String(address).split("/").pop()]);
  const [{ loadPyodide }, { default: createPyodideModule }] = await Promise.all(
    ["pyodide.mjs", "pyodide.asm.mjs"].map((name) => import(URL.createObjectURL(files[name]))),
  );
  const pyodide = await loadPyodide({ indexURL: site, createPyodideModule });
  self.fetch = plainFetch;
  postMessage({ phase: "loading", share: 0.9 });
  const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
  for (const [name, file] of Object.entries(files)) {
    if (name.endsWith(".whl")) pyodide.unpackArchive(await file.arrayBuffer(), "wheel", { extractDir });
  }
  const cells = pyodide.pyimport("lessonlib.browser.cells");
  cells.install_shims();

  const write = (kind, text) => postMessage({ output: [kind, text] });
  self.onmessage = ({ data: { name, parameters } }) => {
    try {
      postMessage({ result: cells[name](...parameters, ...(name === "run" ? [write] : [])) });
    } catch (error) {
      postMessage({ crash: lastLine(error) });
    }
  };
  postMessage({ phase: "ready" });
}

self.onmessage = ({ data }) => start(data).catch(fail);

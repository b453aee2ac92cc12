// Loads the game, and is the page's side of game/client/src/platform/web/page.rs.

const [canvas, cover, status, progress, summary] =
  ["canvas", "#cover", "[role=status]", "progress", "pre"].map((selector) => document.querySelector(selector));
const address = new URLSearchParams(location.search);
// With the build's version in each name, a cache cannot mix the files of two builds.
const versioned = (name) => new URL(name + new URL(import.meta.url).search, import.meta.url);
const nextPicture = () => new Promise(requestAnimationFrame);

let displayRate = 60;
let hasStopped = false;

/** The first reason stays: what follows a failure is only its consequence. */
function stop(reason) {
  if (hasStopped) return;
  hasStopped = true;
  status.textContent = reason;
  progress.hidden = true;
  cover.hidden = false;
}

globalThis.groveback = {
  canvas: () => canvas,
  parameters: () => [...address].map(([name, value]) => (value ? `${name}=${value}` : name)),
  displayRate: () => displayRate,
  reveal() {
    cover.hidden = true;
    canvas.focus();
  },
  finish(text) {
    stop("The run is over.");
    summary.textContent = text;
    summary.hidden = false;
  },
  fail: (cause) => stop(`The game has stopped: ${cause}.`),
};

// The canvas takes every key from the browser but these, which the game never sees.
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || ["F5", "F11", "F12"].includes(event.key)) event.stopPropagation();
}, { capture: true });
addEventListener("error", (event) => groveback.fail(event.message));
addEventListener("unhandledrejection", (event) => groveback.fail(event.reason?.message ?? event.reason));

async function whyNoWebGpu() {
  if (!isSecureContext) return "browsers offer that only over HTTPS, or on localhost. This page came over neither.";
  if (!navigator.gpu) return "this browser does not have that. Try an up-to-date Chrome or Edge.";
  if (!await navigator.gpu.requestAdapter()) {
    return "this browser offers no graphics adapter for that. See that hardware acceleration is on in its settings.";
  }
}

/** No browser tells the display's rate. Loading delays some pictures, so the quicker third of the intervals is judged. */
async function measureDisplayRate() {
  const times = [];
  while (times.length < 25) times.push(await nextPicture());
  const intervals = times.slice(1).map((time, index) => time - times[index]).sort((a, b) => a - b);
  const usual = intervals.filter((interval) => interval < 1.5 * intervals[intervals.length / 3]);
  const rate = 1000 * usual.length / usual.reduce((sum, interval) => sum + interval, 0);
  displayRate = Math.min(Math.max(Math.round(rate) || 60, 30), 360);
}

/** The file is packed already, so that neither its size nor its media type depends on the host. */
async function download() {
  const response = await fetch(versioned("groveback.bin"));
  if (!response.ok) throw new Error(`the host answered ${response.status} for groveback.bin`);
  progress.value = 0;
  const counter = new TransformStream({
    transform(chunk, next) {
      progress.value += chunk.length;
      next.enqueue(chunk);
    },
  });
  const code = response.body.pipeThrough(counter).pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compileStreaming(new Response(code, { headers: { "Content-Type": "application/wasm" } }));
}

const obstacle = !address.has("headless") && await whyNoWebGpu();
if (obstacle) {
  stop(`Groveback draws with WebGPU, and ${obstacle}`);
} else {
  try {
    const [glue, code] = await Promise.all([import(versioned("groveback.js")), download(), measureDisplayRate()]);
    status.textContent = "Growing the valley";
    progress.removeAttribute("value");
    // The second callback comes after the words have been painted.
    await nextPicture().then(nextPicture);
    groveback.report = () => JSON.parse(glue.report() ?? "null");
    await glue.default({ module_or_path: code });
  } catch (error) {
    groveback.fail(error.message);
  }
}

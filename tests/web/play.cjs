// Plays the page that game/web/serve serves, with real input. tests/web/run calls it.
//
//   node play.cjs CHROMIUM DESKTOP_GAME WEB_FOLDER [PATTERN OF THE CHECKS TO RUN]

const assert = require("node:assert/strict");
const { execFileSync, spawn } = require("node:child_process");
const fs = require("node:fs");
const { setTimeout: sleep } = require("node:timers/promises");
const puppeteer = require("puppeteer-core");

const [chromium, desktop, web, only = ""] = process.argv.slice(2);
/** Only a hang lasts this long, even where a busy CPU draws. */
const PATIENCE = 600_000;
const DENSITY = 1.25;
const FLAGS = [
  "--enable-unsafe-webgpu",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-webgpu-adapter=swiftshader",
  "--use-angle=swiftshader",
  "--enable-unsafe-swiftshader",
  `--force-device-scale-factor=${DENSITY}`,
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ...process.getuid() === 0 ? ["--no-sandbox"] : [],
];

let browser, site, tabs;

class Tab {
  console = [];

  /** `prepare` runs in the page before its own script. */
  static async open(query, prepare = () => {}) {
    const tab = Object.assign(new Tab(), { page: await browser.newPage() });
    tabs.push(tab);
    tab.page.setDefaultTimeout(PATIENCE);
    tab.page.on("console", (message) => tab.console.push(message.text()));
    tab.page.on("pageerror", (error) => tab.console.push(error.message));
    await tab.page.evaluateOnNewDocument(prepare);
    await tab.page.goto(`${site}?${query}`);
    return tab;
  }

  report() {
    return this.page.evaluate(() => globalThis.groveback?.report?.());
  }

  /** The words on the cover, once the game has stopped or cannot start. */
  async lastWords() {
    await this.page.waitForSelector("progress[hidden]");
    return this.page.$eval("main", (main) => main.innerText);
  }

  /** Waits for a report that satisfies `wanted`, and calls `act` before each look. */
  async until(wanted, act = () => {}) {
    for (const deadline = Date.now() + PATIENCE; Date.now() < deadline; await sleep(100)) {
      if (await this.page.$("progress[hidden]")) assert.fail(await this.lastWords());
      await act();
      const report = await this.report();
      if (report && wanted(report)) return report;
    }
    assert.fail(`it never came to ${wanted}`);
  }

  async begun() {
    await this.page.waitForSelector("#cover[hidden], progress[hidden]");
    return this.until(({ frames }) => frames > 0);
  }

  async frames(count) {
    const { frames } = await this.report();
    return this.until((report) => report.frames >= frames + count);
  }

  async press(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await this.frames(2);
    }
  }

  async click(x, y) {
    await this.page.mouse.move(x, y);
    await this.frames(2);
    await this.page.mouse.click(x, y);
    await this.frames(2);
  }

  /** Saves a screenshot, and returns its number of colours and their mean brightness. */
  async look(name) {
    const png = await this.page.screenshot({ encoding: "base64" });
    fs.writeFileSync(`${web}/screenshots/${name}.png`, png, "base64");
    return this.page.evaluate(async (png) => {
      const picture = await createImageBitmap(await (await fetch(`data:image/png;base64,${png}`)).blob());
      const context = new OffscreenCanvas(picture.width, picture.height).getContext("2d", { willReadFrequently: true });
      context.drawImage(picture, 0, 0);
      const pixels = new Uint32Array(context.getImageData(0, 0, picture.width, picture.height).data.buffer);
      const green = pixels.reduce((sum, pixel) => sum + (pixel >> 8 & 255), 0);
      return { colours: new Set(pixels).size, brightness: green / pixels.length };
    }, png);
  }
}

const animals = (report) => report.tick_sets.reduce((sum, set) => sum + set.objects, 0);

const checks = {
  async "the download is at most 5 MB"() {
    const bytes = fs.readdirSync(`${web}/site`).reduce((sum, name) => sum + fs.statSync(`${web}/site/${name}`).size, 0);
    assert(bytes <= 5e6, `${bytes} bytes`);
  },

  async "without WebGPU the page shows a picture and says why"() {
    const tab = await Tab.open("", () => delete Navigator.prototype.gpu);
    assert.match(await tab.lastWords(), /WebGPU, and this browser does not have that/);
    assert((await tab.look("no-webgpu")).colours > 5000);
  },

  async "a mistake in the address is named, and the network is not offered"() {
    const tab = await Tab.open("headless&connect=127.0.0.1&scene=<b>moon</b>");
    assert.match(await tab.lastWords(), /in the address: invalid value '<b>moon<\/b>'/);
    assert.match(tab.console.shift(), /ignoring "connect"/);
  },

  async "a damaged save is left as it is"() {
    const key = "groveback/games/meadow-scale-0.1-seed-7.save";
    const tab = await Tab.open("scale=0.1&seed=7", `localStorage.setItem("${key}", "R1JPVlNBVkU=")`);
    assert.match(await tab.lastWords(), /left as it is/);
    assert.equal(await tab.page.evaluate((key) => localStorage.getItem(key), key), "R1JPVlNBVkU=");
  },

  async "keys and mouse play it, and progress survives a reload"() {
    const tab = await Tab.open("scale=0.3");
    const { page } = tab;
    const first = await tab.begun();
    assert.deepEqual([first.size, first.workers], [[640 * DENSITY, 400 * DENSITY], 0]);
    await tab.frames(3);
    assert((await tab.look("start")).colours > 2000);

    await tab.press("KeyE");
    await tab.until(({ player }) => player.riding);
    await tab.until(({ player }) => player.pack.wood > 0, () => tab.press("KeyF"));
    await tab.press("Tab");
    await tab.until(({ player }) => player.pack.food > 0, () => tab.click(605, 366));
    await tab.look("inventory");
    await tab.press("Tab", "Digit1");
    await tab.until(({ player }) => player.structures > 0, () => tab.click(320, 230));
    await tab.press("F4");
    await tab.look("built");

    await tab.press("KeyE");
    const { player: stood } = await tab.until(({ player }) => !player.riding);
    await page.keyboard.down("KeyS");
    await tab.until(({ player: { position } }) => Math.hypot(position[0] - stood.position[0], position[2] - stood.position[2]) > 1);
    await page.keyboard.up("KeyS");

    await tab.press("KeyC");
    await tab.until((report) => animals(report) > 10 * animals(first));
    await tab.until((report) => report.animals_startled > 0, () => tab.press("KeyH"));
    const herd = await tab.look("stampede");
    await tab.press("KeyV", "F3");
    const ticks = await tab.look("tick-view");
    assert(ticks.brightness < 0.7 * herd.brightness, "the tick view dims the ground");

    const before = await tab.report();
    await page.reload();
    const after = await tab.begun();
    assert.deepEqual([after.player.pack, after.player.structures], [before.player.pack, before.player.structures]);
    await page.setViewport({ width: 332, height: 500, deviceScaleFactor: DENSITY });
    await tab.until(({ size }) => size[0] === 332 * DENSITY && size[1] === 500 * DENSITY);
    await tab.frames(2);
    assert((await tab.look("reloaded")).colours > 2000);
  },

  async "the game takes its own keys, and pauses in a hidden tab"() {
    const tab = await Tab.open("scale=0.1&no-save", () => {
      globalThis.keys = [];
      addEventListener("keydown", (event) => keys.push(event), { capture: true });
    });
    await tab.begun();
    await tab.press("Tab", "Space", "F1", "F3", "F12");
    const taken = await tab.page.evaluate(() => keys.map((event) => event.defaultPrevented));
    assert.deepEqual(taken, [true, true, true, true, false]);

    await (await Tab.open("", () => delete Navigator.prototype.gpu)).page.bringToFront();
    await tab.page.waitForFunction(() => document.hidden, { polling: 100 });
    const { frames } = await tab.report();
    await sleep(2000);
    assert.equal((await tab.report()).frames, frames);
    await tab.page.bringToFront();
    await tab.frames(2);
  },

  async "a deterministic tour gives the desktop's hash"() {
    const hash = (summary) => summary.match(/state hash +(\w{16})/)?.[1] ?? assert.fail(summary);
    for (const query of ["scene=meadow", "scene=harvest&seed=3&frames=300", "scene=stampede&scale=0.1&frames=300"]) {
      const flags = `headless&deterministic&${query}`;
      const expected = execFileSync(desktop, flags.split("&").map((flag) => `--${flag}`), { encoding: "utf8" });
      assert.equal(hash(await (await Tab.open(flags)).lastWords()), hash(expected), query);
    }
  },
};

async function main() {
  fs.mkdirSync(`${web}/screenshots`, { recursive: true });
  const server = spawn("game/web/serve", ["0"], { stdio: ["ignore", "pipe", "ignore"] });
  process.on("exit", () => server.kill());
  site = await new Promise((resolve, reject) => {
    server.stdout.once("data", (line) => resolve(String(line).match(/http:[^)]+/)[0]));
    server.on("exit", () => reject(new Error("game/web/serve ended; run it to see why")));
  });
  browser = await puppeteer.launch({
    executablePath: chromium,
    args: FLAGS,
    pipe: true,
    protocolTimeout: PATIENCE,
    defaultViewport: { width: 640, height: 400, deviceScaleFactor: DENSITY },
  });
  for (const [name, check] of Object.entries(checks).filter(([name]) => name.match(only))) {
    tabs = [];
    try {
      await check();
      assert.deepEqual(tabs.flatMap((tab) => tab.console), [], "the console is empty");
      console.log(`ok: ${name}`);
    } catch (error) {
      console.error(`FAILED: ${name}\n`, error, tabs.flatMap((tab) => tab.console).slice(0, 5));
      process.exitCode = 1;
    }
    await Promise.all(tabs.map((tab) => tab.page.close()));
  }
  await browser.close();
  process.exit();
}

main();

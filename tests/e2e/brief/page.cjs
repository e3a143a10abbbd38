// Opens a brief in headless Chromium: light and dark, wide and narrow.
//
//     node page.cjs PAGE [FOLDER FOR SCREENSHOTS]

const assert = require("node:assert/strict");
const { execSync } = require("node:child_process");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const [file, shots] = process.argv.slice(2);
const SCREENS = { wide: { width: 1200, height: 900 }, narrow: { width: 375, height: 740 } };
const QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"].map((it) => `--disable-${it}`);

async function view(browser, colorScheme, screen) {
  const page = await browser.newPage({ colorScheme, viewport: SCREENS[screen], offline: true });
  const url = pathToFileURL(file).href;
  const stirred = [];
  page.on("request", (it) => it.url() === url || it.url().startsWith("data:") || stirred.push(it.url()));
  page.on("console", (it) => stirred.push(it.text()));
  page.on("dialog", (it) => stirred.push(it.message()) && it.dismiss());
  await page.goto(url);
  if (shots) await page.screenshot({ path: `${shots}/${colorScheme}-${screen}.png`, fullPage: true });

  // A link into a part that is shut opens it.
  await page.click(".contents a:last-child");
  assert.ok(await page.locator(".timeline").first().isVisible());
  await page.evaluate(() => scrollTo(0, 0));

  const seen = await page.evaluate(() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    all("details").forEach((it) => (it.open = true));
    return {
      live: all("script, iframe, object, form, link, svg, [onerror], [onload]").length,
      lostLinks: all("a").filter((it) => !document.getElementById(it.getAttribute("href").slice(1))).length,
      brokenImages: all("img").filter((it) => !it.naturalWidth).length,
      overflows: document.documentElement.scrollWidth > innerWidth,
      adviceInSight: all(".headline")[0].getBoundingClientRect().bottom < innerHeight,
      dark: Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]) < 128,
    };
  });
  const dark = colorScheme === "dark";
  assert.deepEqual(seen, { live: 0, lostLinks: 0, brokenImages: 0, overflows: false, adviceInSight: true, dark });
  const widths = await page.evaluate(() => {
    const play = async (video) => {
      video.muted = true;
      await Promise.all([video.play(), new Promise((ended) => (video.onended = ended))]);
      return video.videoWidth;
    };
    return Promise.all([...document.querySelectorAll("video")].map(play));
  });
  assert.deepEqual(stirred, []);

  // Had escaping failed, the page's policy would still stop a script.
  await page.addScriptTag({ content: "window.ran = true" }).catch(() => {});
  assert.equal(await page.evaluate(() => window.ran), undefined);
  await page.close();
  return widths.filter(Boolean).length;
}

(async () => {
  const executablePath = execSync("command -v chromium").toString().trim();
  const browser = await chromium.launch({ executablePath, args: [...QUIET, "--no-first-run"] });
  try {
    const views = ["light", "dark"].flatMap((scheme) => Object.keys(SCREENS).map((screen) => [scheme, screen]));
    let played = 0;
    for (const each of views) played += await view(browser, ...each);
    console.log(`${views.length} views, ${played} videos played`);
  } finally {
    await browser.close();
  }
})();

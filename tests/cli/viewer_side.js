// Uses the viewer in Chromium, and prints what it found as JSON.
//
//     node viewer_side.js CHROMIUM ADDRESS MODEL
/* global document, window */
import console from "node:console";
import process from "node:process";
import { chromium } from "playwright-core";

const [executablePath, address, model] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: ["--enable-unsafe-swiftshader"] });
const context = await browser.newContext({
  viewport: { width: 800, height: 480 },
  permissions: ["clipboard-read", "clipboard-write"],
});
const page = await context.newPage();
const found = { faults: [], elsewhere: [] };
page.setDefaultTimeout(90000);
page.on("pageerror", (error) => found.faults.push(error.message));
page.on("console", (message) => message.type() === "error" && found.faults.push(message.text()));
page.on("request", (request) => {
  if (![address, "blob:", "data:"].some((start) => request.url().startsWith(start)))
    found.elsewhere.push(request.url());
});

/** Does something that starts work, and returns the status at its end. */
async function settle(action) {
  await page.evaluate(() => (document.getElementById("status").textContent = ""));
  await action();
  await page.waitForFunction(
    () => document.getElementById("progress").hidden && document.getElementById("status").textContent,
  );
  return page.textContent("#status");
}
const set = (name, value) =>
  page.locator(`#option-${name}`).evaluate((input, value) => Object.assign(input, { value }).onchange(), value);
const shoot = (name) => page.screenshot({ path: `${name}.png`, clip: { x: 350, y: 120, width: 450, height: 270 } });
async function copied(button) {
  await settle(() => page.click(button));
  return page.evaluate(() => window.navigator.clipboard.readText());
}

await page.goto(address);
await page.waitForSelector(".row");
found.opened = await settle(() => page.setInputFiles("#open", model));
found.name = await page.textContent("#inputs");
found.images = await page.locator("aside img").count();
await settle(() => set("quality", "draft"));
await shoot("after");
await page.fill("#wipe", "0");
await shoot("before");
await page.fill("#wipe", "1");

await settle(() => page.getByRole("slider", { name: "Depth" }).fill("0.6"));
found.depth = await page.inputValue("#option-depth");
await page.selectOption("#channel", "snow_depth");
found.most = Number(await page.textContent("#most"));
await shoot("channel");
await page.selectOption("#channel", "");

// No run gets through, so what changes is the page's own work. That leaves out the snow that blows along the ground.
await page.route("**/runs", () => {});
await page.selectOption("#channel", "snow_depth");
await set("wind", "15m/s");
await shoot("west");
await set("wind-from", "E");
await shoot("east");
await page.unroute("**/runs");
await settle(() => set("transit", "0"));
await shoot("east-run");
await page.selectOption("#channel", "");
await set("wind-from", "");
await settle(() => set("wind", ""));

found.command = await copied("#copy-command");
found.recipe = await copied("#copy-recipe");
const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
await download.saveAs("downloaded.glb");

await page.selectOption("#brush", "black");
await page.fill("#brush-size", "0.15");
await settle(() => page.mouse.click(540, 225));
await page.selectOption("#brush", "");
await shoot("painted");

found.refusal = await settle(() => set("depth", "3kg"));
await set("depth", "");
await set("quality", "final");
found.cancelled = await settle(() => page.click("#cancel"));

await page.selectOption("#effect", "snowfall");
for (const [name, value] of Object.entries({ duration: "0.25s", count: "500", depth: "5cm" })) await set(name, value);
await settle(() => page.check("#animate"));
found.frames = Number(await page.getAttribute("#frame", "max")) + 1;
await page.click("#play");
await page.waitForFunction(() => document.getElementById("frame").value === "0");
await page.click("#play");
found.downloads = [];
page.on("download", (each) => found.downloads.push(each.suggestedFilename()));
await page.selectOption("#format", "ply");
await settle(() => page.click("#download"));

console.log(JSON.stringify(found));
await browser.close();

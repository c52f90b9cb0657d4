// The page: each change runs a draft of the effect, and then the effect at the chosen quality.
import { Controls } from "./controls.js";
import { Display, FRAME_RATE } from "./display.js";
import { find, label, make } from "./elements.js";
import { Mask } from "./mask.js";
import { commandOf, recipeOf } from "./scripts.js";
import { UPLOAD, describeSession, run, upload } from "./server.js";
import { attempt, say, warn } from "./status.js";

/** @import { Option, Request, Result } from "./server.js" */

const MODELS = /\.(glb|gltf|obj|ply|stl|fbx|dae|tiff?|asc|sastrugi)$/i;
const PICTURES = /\.(png|jpe?g|webp|exr)$/i;
const FORMATS = ["glb", "obj", "ply", "stl", "usda", "png", "mp4", "tif", "sastrugi"];
const MASK = "painted-mask.png";
const SETTLING = 120; // ms, for which a slider must rest

const session = await describeSession();
const [effects, format, brush] = ["effect", "format", "brush"].map((id) => find(id, HTMLSelectElement));
const [animate, brushSize, opener] = ["animate", "brush-size", "open"].map((id) => find(id, HTMLInputElement));
const [display, mask] = [new Display(), new Mask()];
let inputs = session.inputs;
/** Of the picture that was dropped, if one was. */
let photoAddress = "";
/** The request that made the scene as it was before. */
let sceneShown = "";
/** @type {((point: number[]) => void) | undefined} */
let picking;

const controls = new Controls(find("controls", HTMLElement), {
  change(name) {
    if (name.startsWith("wind") && controls.offers("shelter"))
      display.blow({ speed: controls.number("wind"), from: controls.number("wind-from") });
    preview();
  },
  pick(done) {
    picking = done;
    say("Click on the scene");
  },
  choose: (files, done) => attempt(async () => (done((await uploadAll(files))[0] ?? ""), "")),
});

const effect = () => session.list.effects[effects.selectedIndex];

/** @type {(outputs: string[], ...more: Option[]) => Request} */
const requestFor = (outputs, ...more) => ({
  task: effect().name,
  inputs,
  options: [...controls.options(), ...more],
  outputs,
});

/** @type {(request: Request, title: string, signal: AbortSignal) => Promise<Result>} */
const runTitled = (request, title, signal) =>
  run(request, signal, (activity, share) => say(`${title}: ${activity}`, share));

/** A built-in scene is known only once the effect has run. @type {(names: string[], signal: AbortSignal) => Promise<void>} */
async function showScene(names, signal) {
  const request = { task: "convert", inputs: names, options: controls.options("scene"), outputs: ["before.glb"] };
  if (effect().kind === "photo") display.showPhotoBefore(photoAddress);
  if (effect().kind === "photo" || JSON.stringify(request) === sceneShown) return;
  const result = await runTitled(request, "Reading", signal);
  await display.showScene(result, signal).finally(result.remove);
  mask.layOver(display.stage.bounds);
  sceneShown = JSON.stringify(request);
}

const isOverTime = () => animate.checked && !animate.disabled;

/** @param {string} stem @param {string} extension */
function requestTo(stem, extension) {
  if (!isOverTime()) return requestFor([`${stem}.${extension}`]);
  const request = requestFor([`${stem}${["mp4", "usda"].includes(extension) ? "" : "####"}.${extension}`]);
  request.options.unshift(effect().kind === "brief" ? ["fps", String(FRAME_RATE)] : ["frames", String(2 * FRAME_RATE)]);
  return request;
}

function previewRequest() {
  if (effect().kind === "photo") return requestFor(["result.png"]);
  return isOverTime() ? requestTo("result", "glb") : requestFor(["result.glb"], ["sites", "sites.ply"]);
}

/** Frames are many, so they stay drafts unless the user has chosen a quality. */
function qualities() {
  const chosen = controls.values.get("quality") ?? (isOverTime() ? "draft" : "normal");
  return controls.offers("quality") ? [...new Set(["draft", chosen])] : [""];
}

/** Once for a scene, after its result. @param {AbortSignal} signal */
async function keepShelter(signal) {
  if (!controls.offers("shelter") || display.hasShelter) return;
  const request = { ...requestFor([]), options: controls.options("scene") };
  request.options.push(["quality", "draft"], ["sites", "sites.ply"], ["shelter", "true"]);
  const result = await runTitled(request, "Other winds", signal);
  await display.keepShelter(result, signal).finally(result.remove);
}

function preview() {
  if (controls.values.get("mask") !== UPLOAD + MASK) mask.clear();
  attempt(async (signal) => {
    say("Starting", 0);
    await new Promise((resolve) => setTimeout(resolve, SETTLING));
    signal.throwIfAborted();
    if (inputs.length) await showScene(inputs, signal);
    let word = "";
    for (const quality of qualities()) {
      const [request, start, title] = [previewRequest(), performance.now(), label(quality || "picture")];
      if (quality) request.options.push(["quality", quality]);
      const result = await runTitled(request, title, signal);
      try {
        if (!inputs.length)
          await showScene(
            result.report.inputs.map(({ path }) => path),
            signal,
          );
        await display.showResult(result, signal);
      } finally {
        result.remove();
      }
      warn(result.report.warnings);
      word = `${title} in ${((performance.now() - start) / 1000).toFixed(1)} s`;
    }
    await keepShelter(signal);
    return word;
  });
}

function chooseEffect() {
  const { kind, summary, scene } = effect();
  controls.show(effect());
  find("summary", HTMLElement).textContent = summary;
  const names = inputs.map((name) => name.replace(UPLOAD, "")).join(", ");
  find("inputs", HTMLElement).textContent = names || `${scene}. Drop a model here, with its textures.`;
  format.replaceChildren(
    ...(kind === "photo" ? ["png", "jpg", "mp4"] : FORMATS).map((name) => new Option(`.${name}`, name)),
  );
  animate.disabled = kind === "photo" || kind === "instant";
  brush.disabled = !controls.offers("mask");
  brush.value = "";
  chooseBrush();
  find("copy-recipe", HTMLButtonElement).disabled = kind === "photo";
  preview();
}

/** @param {File[]} files */
async function uploadAll(files) {
  if (files.reduce((sum, { size }) => sum + size, 0) > session.most_upload)
    throw new Error("The files pass --max-upload; raise that, or name them when the viewer starts");
  const names = [];
  for (const file of files) {
    say(`Copying ${file.name}`, names.length / files.length);
    names.push(await upload(file.name, file));
  }
  return names;
}

/** A grey PNG or an EXR may be a height map. @param {File} file */
async function isInColour(file) {
  const colourType = new Uint8Array(await file.slice(25, 26).arrayBuffer())[0];
  return /\.png$/i.test(file.name) ? Boolean(colourType & 2) : !/\.exr$/i.test(file.name);
}

/** Pictures that come with a model are its textures. @param {File[]} files */
function open(files) {
  attempt(async () => {
    const names = await uploadAll(files);
    const models = names.filter((name) => MODELS.test(name));
    const chosen = models.length ? models : names.filter((name) => PICTURES.test(name)).slice(0, 1);
    if (!chosen.length) throw new Error("None of these is a model, a terrain or a picture");
    [inputs, sceneShown] = [chosen, ""];
    controls.values.clear();
    const isPhoto = !models.length && (await isInColour(files[names.indexOf(chosen[0])]));
    URL.revokeObjectURL(photoAddress);
    photoAddress = models.length ? "" : URL.createObjectURL(files[names.indexOf(chosen[0])]);
    if (isPhoto !== (effect().kind === "photo") && (isPhoto || models.length))
      effects.selectedIndex = session.list.effects.findIndex(({ kind }) => (kind === "photo") === isPhoto);
    chooseEffect();
    return "";
  });
}

/** The controls rest meanwhile, since a change would start other work in its place. */
async function download() {
  const panels = document.querySelectorAll("aside, nav");
  for (const panel of panels) panel.toggleAttribute("inert", true);
  await attempt(async (signal) => {
    const { files, address } = await runTitled(requestTo(effect().name, format.value), "Download", signal);
    for (const name of files) {
      make("a", { href: address(name), download: name }).click();
      await new Promise((resolve) => setTimeout(resolve, SETTLING)); // browsers drop downloads that come in a burst
    }
    if (controls.values.get("mask") === UPLOAD + MASK)
      make("a", { href: URL.createObjectURL(await mask.picture()), download: MASK }).click();
    return `Downloaded ${files.length > 3 ? `${files.length} files` : files.join(", ")}`;
  });
  for (const panel of panels) panel.toggleAttribute("inert", false);
}

/** @param {(request: Request) => string} write */
async function copy(write) {
  const text = write(requestTo(effect().name, format.value));
  await navigator.clipboard.writeText(text).then(
    () => say("Copied"),
    () => say(text),
  );
}

function chooseBrush() {
  display.stage.orbit.enableRotate = brushSize.hidden = !brush.value;
  display.stage.tint = brush.value ? mask.tint : undefined;
  display.stage.redraw();
}

/** @param {PointerEvent} event */
function paint(event) {
  const point = event.buttons === 1 && (brush.value || picking) && display.stage.pointAt(event);
  if (point && picking) picking = void picking(display.toInput(point));
  else if (point) mask.dab(point, brushSize.valueAsNumber, brush.value);
  if (point) display.stage.redraw();
}

/** @param {PointerEvent} event */
function finishStroke(event) {
  if (brush.value && event.button === 0)
    attempt(async () => (controls.set("mask", await upload(MASK, await mask.picture())), ""));
}

Object.assign(display.stage.renderer.domElement, {
  onpointerdown: paint,
  onpointermove: paint,
  onpointerup: finishStroke,
});
effects.onchange = chooseEffect;
animate.onchange = preview;
brush.onchange = chooseBrush;
opener.onchange = () => open([...(opener.files ?? [])]);
find("controls", HTMLElement).onsubmit = () => false;
find("download", HTMLElement).onclick = download;
find("copy-command", HTMLElement).onclick = () => copy(commandOf);
find("copy-recipe", HTMLElement).onclick = () => copy(recipeOf);
document.ondragover =
  document.ondragleave =
  document.ondrop =
    (event) => {
      event.preventDefault();
      document.body.classList.toggle("dropping", event.type === "dragover");
      if (event.type === "drop") open([...(event.dataTransfer?.files ?? [])]);
    };

effects.append(...session.list.effects.map(({ name }) => new Option(label(name), name)));
effects.value = session.options.find(([name]) => name === "effect")?.[1] ?? effects.value;
effects.selectedIndex = Math.max(effects.selectedIndex, 0);
for (const [name, value] of session.options) {
  const isGlob = effect().parameters.some((parameter) => parameter.name === name && parameter.type === "glob");
  controls.values.set(name, isGlob && controls.values.has(name) ? `${controls.values.get(name)}; ${value}` : value);
}
chooseEffect();

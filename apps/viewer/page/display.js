// Showing a run's results: its models or picture, its frames in time, and its sites.
import { find, label } from "./elements.js";
import { Shelter, tieSites, tieSnow } from "./shelter.js";
import { channelsOf, discsOf, rangeOf, readSites } from "./sites.js";
import { Stage, loadModel, release } from "./stage.js";

/** @import { Object3D, Vector3 } from "three" */
/** @import { Result } from "./server.js" */
/** @import { Wind } from "./shelter.js" */
/** @import { Columns } from "./sites.js" */

export const FRAME_RATE = 12;

const [wipe, points, frame] = ["wipe", "points", "frame"].map((id) => find(id, HTMLInputElement));
const [channel, photo, play] = [
  find("channel", HTMLSelectElement),
  find("photo", HTMLImageElement),
  find("play", HTMLButtonElement),
];

const photoBefore = find("photo-before", HTMLImageElement);

export class Display {
  stage = new Stage(find("view", HTMLCanvasElement));
  /** @type {Object3D[]} */
  #frames = [];
  /** @type {Columns} */
  #sites = new Map();
  /** Metres in one of the input's units. */
  #unit = 1;
  #player = 0;
  /** @type {Shelter | undefined} */
  #shelter;
  /** Of the result that is shown. @type {Wind} */
  #wind = { speed: 0, from: 0 };
  #depth = 0;
  /** @type {((ratios: Float32Array) => void) | undefined} */
  #moveSnow;
  /** @type {((ratios: Float32Array) => Columns) | undefined} */
  #scaleSites;
  /** How the sites differ from the result's. @type {Float32Array | undefined} */
  #ratios;
  /** @type {Object3D | undefined} */
  #newSnow;

  constructor() {
    wipe.oninput = () => {
      this.stage.wipe = wipe.valueAsNumber;
      photo.style.clipPath = `inset(0 0 0 ${100 * (1 - wipe.valueAsNumber)}%)`;
      this.stage.redraw();
    };
    channel.onchange = points.onchange = () => this.#showSites();
    frame.oninput = () => this.#showFrame();
    play.onclick = () => this.#play(!this.#player);
    this.#listChannels();
  }

  /** A glTF result is in its input's own frame, and any other in metres with Y up. @param {Result} result @param {AbortSignal} signal */
  async showScene({ address, files, report }, signal) {
    const model = await loadModel(address(files[0]), signal);
    const [{ path, unit_m: unit, up }] = report.inputs;
    const [isOwn, turn] = [/\.(glb|gltf)$/i.test(path), up === "z" ? -Math.PI / 2 : 0];
    this.#unit = unit;
    this.stage.root.rotation.x = isOwn ? turn : 0;
    this.stage.inputFrame.rotation.x = isOwn ? 0 : turn;
    this.stage.inputFrame.scale.setScalar(isOwn ? 1 : unit);
    this.#shelter = undefined;
    this.#replace([], new Map());
    this.stage.setScene(model);
  }

  /** @param {Result} result @param {AbortSignal} signal */
  async showResult({ address, files, report }, signal) {
    const picture = files.find((name) => name.endsWith(".png"));
    if (picture) {
      const data = await (await fetch(address(picture), { signal })).blob();
      URL.revokeObjectURL(photo.src);
      photo.src = URL.createObjectURL(data);
    }
    const models = [];
    for (const name of files.filter((name) => name.endsWith(".glb")))
      models.push(await loadModel(address(name), signal));
    const table = files.includes("sites.ply") && (await (await fetch(address("sites.ply"), { signal })).arrayBuffer());
    photo.hidden = !picture;
    photoBefore.hidden = !picture || !photoBefore.getAttribute("src");
    wipe.disabled = !photo.hidden && photoBefore.hidden;
    if (wipe.disabled) photo.style.clipPath = "";
    this.stage.renderer.domElement.hidden = Boolean(picture);
    const { depth = 0, wind = 0, "wind-from": from = 0 } = report.stages[0].parameters;
    this.#wind = { speed: Number(wind), from: Number(from) };
    this.#depth = Number(depth);
    this.#replace(models, table ? readSites(table) : new Map());
  }

  get hasShelter() {
    return Boolean(this.#shelter);
  }

  /** It holds until the scene changes. @param {Result} result @param {AbortSignal} signal */
  async keepShelter({ address }, signal) {
    const columns = readSites(await (await fetch(address("sites.ply"), { signal })).arrayBuffer());
    this.#shelter = new Shelter(columns, this.stage.inputFrame.matrixWorld, this.#unit);
  }

  /** Shows the last result as it would be in another wind. @param {Wind} wind */
  blow(wind) {
    if (!this.#shelter || this.#shelter.isEmpty || this.#frames.length !== 1 || isNaN(wind.speed + wind.from)) return;
    this.#ratios = this.#shelter.ratios(wind, this.#wind);
    const depth = (this.#depth * this.stage.inputFrame.scale.x) / this.#unit;
    (this.#moveSnow ??= tieSnow(this.#frames[0], this.#shelter, depth))(this.#ratios);
    release(this.#newSnow);
    this.#frames[0].attach((this.#newSnow = this.#shelter.newSnow(wind, this.#wind)));
    this.#showSites();
  }

  /** @param {string} address empty if the page does not have the picture */
  showPhotoBefore(address) {
    if (address) photoBefore.src = address;
    else photoBefore.removeAttribute("src");
  }

  /** From the view's frame to metres in the input's. @param {Vector3} point */
  toInput(point) {
    return this.stage.inputFrame.worldToLocal(point.clone()).multiplyScalar(this.#unit).toArray();
  }

  /** @param {Object3D[]} frames @param {Columns} sites */
  #replace(frames, sites) {
    this.#frames.forEach(release);
    [this.#frames, this.#sites] = [frames, sites];
    this.#moveSnow = this.#scaleSites = this.#ratios = undefined;
    for (const model of frames) this.stage.root.add(model);
    frame.value = frame.max = String(Math.max(frames.length - 1, 0));
    find("timeline", HTMLElement).hidden = frames.length < 2;
    this.#play(false);
    this.#listChannels();
    this.#showSites();
    this.#showFrame();
  }

  #listChannels() {
    const [chosen, names] = [channel.value, channelsOf(this.#sites)];
    channel.replaceChildren(new Option("Shaded", ""), ...names.map((name) => new Option(label(name), name)));
    channel.value = names.includes(chosen) ? chosen : "";
    channel.disabled = points.disabled = !names.length;
  }

  #sitesShown() {
    if (!this.#ratios || !this.#shelter) return this.#sites;
    return (this.#scaleSites ??= tieSites(this.#sites, this.stage.inputFrame.matrixWorld, this.#shelter))(this.#ratios);
  }

  #showSites() {
    const name = channel.value || (points.checked ? channelsOf(this.#sites)[0] : "");
    const sites = name ? this.#sitesShown() : this.#sites;
    const values = sites.get(name);
    release(this.stage.overlay);
    this.stage.overlay = values && discsOf(sites, name, (points.checked ? 0.25 : 0.85) / this.#unit);
    if (this.stage.overlay) this.stage.inputFrame.add(this.stage.overlay);
    find("legend", HTMLElement).hidden = !values;
    const ends = values ? rangeOf(values) : [];
    ends.forEach((end, k) => (find(k ? "most" : "least", HTMLElement).textContent = String(+end.toPrecision(3))));
    this.stage.redraw();
  }

  #showFrame() {
    this.stage.after = this.#frames[frame.valueAsNumber];
    this.stage.redraw();
  }

  /** @param {boolean} plays */
  #play(plays) {
    const advance = () => {
      frame.valueAsNumber = (frame.valueAsNumber + 1) % this.#frames.length;
      this.#showFrame();
    };
    clearInterval(this.#player);
    this.#player = plays ? setInterval(advance, 1000 / FRAME_RATE) : 0;
    play.textContent = plays ? "Pause" : "Play";
  }
}

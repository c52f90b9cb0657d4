// A control for each parameter of an effect, and the values that the user has chosen.
import { label, make } from "./elements.js";
import { UPLOAD } from "./server.js";

/** @import { Effect, Option, Parameter } from "./server.js" */
/**
 * @typedef {{change: (name: string) => void, pick: (done: (point: number[]) => void) => void,
 *   choose: (files: File[], done: (name: string) => void) => void}} Actions
 */

/** Those that would write files of their own, or that the viewer settles. */
const WITHHELD = [
  "report",
  "sweep",
  "resume",
  "checkpoint-every",
  "sites",
  "particles",
  "maps",
  "snow-mask",
  "lods",
  "pass",
  "shelter",
];
const COMPASS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW".split(" ");
/** @type {Record<string, [string, number][]>} */
const SHOWN_UNITS = {
  m: [
    ["km", 1000],
    ["m", 1],
    ["cm", 0.01],
    ["mm", 0.001],
  ],
  s: [
    ["y", 31557600],
    ["d", 86400],
    ["h", 3600],
    ["min", 60],
    ["s", 1],
  ],
  m3: [
    ["m3", 1],
    ["l", 0.001],
  ],
  "kg/m2/s": [["mm/h", 1 / 3600]],
};

/** @type {(parameter: Parameter, value: number) => string} */
function withUnit({ type, unit }, value) {
  if (type === "integer") return String(Math.round(value));
  const units = SHOWN_UNITS[unit] ?? [[unit, 1]];
  const [name, size] = units.find(([, size]) => Math.abs(value) >= size) ?? units[units.length - 1];
  return `${Number((value / size).toPrecision(3))}${name}`;
}

/** NaN for what only the program understands. @type {(parameter: Parameter, text: string) => number} */
function withoutUnit({ unit }, text) {
  const point = COMPASS.indexOf(text.toUpperCase());
  if (unit === "deg" && point >= 0) return (360 * point) / COMPASS.length;
  const [, number, name] = text.match(/^([-+\d.e]+)(.*)$/) ?? [];
  const size = name === unit || !name ? 1 : SHOWN_UNITS[unit]?.find(([known]) => known === name)?.[1];
  return Number(number) * (size ?? NaN);
}

/** A range of several decades moves by ratios. @param {[number, number]} range */
function scaleOf([low, high]) {
  const byRatio = low > 0 && high > 30 * low;
  /** @type {{value: (share: number) => number, share: (value: number) => number}} */
  const scale = {
    value: (share) => (byRatio ? low * (high / low) ** share : low + share * (high - low)),
    share: (value) => (byRatio ? Math.log(value / low) / Math.log(high / low) : (value - low) / (high - low)),
  };
  return scale;
}

export class Controls {
  /** By name. A glob has its values parted by semicolons. @type {Map<string, string>} */
  values = new Map();
  /** @type {(() => void)[]} */
  #refreshers = [];
  /** @type {Effect | undefined} */
  #effect;

  /** @param {HTMLElement} form @param {Actions} actions */
  constructor(form, actions) {
    this.form = form;
    this.actions = actions;
  }

  /** How the scene is read carries over from the last effect. @param {Effect} effect */
  show(effect) {
    for (const { name, part } of this.#effect?.parameters ?? []) if (part !== "scene") this.values.delete(name);
    this.#effect = effect;
    this.#refreshers = [];
    /** @type {Map<string, HTMLElement>} */
    const groups = new Map();
    for (const parameter of this.#parameters()) {
      const { group } = parameter;
      const open = !groups.size || ["Scene", "Weather"].includes(group);
      if (!groups.has(group)) groups.set(group, make("details", { open }, make("summary", {}, group)));
      groups.get(group)?.append(this.#row(parameter));
    }
    this.form.replaceChildren(...groups.values());
    this.refresh();
  }

  /** @param {string} name */
  offers(name) {
    return this.#effect?.parameters.some((parameter) => parameter.name === name) ?? false;
  }

  /** In SI units or degrees; NaN for what only the program understands. @param {string} name */
  number(name) {
    const parameter = this.#parameters().find((each) => each.name === name);
    const text = parameter && (this.values.get(name) ?? this.#usual(parameter));
    if (!parameter || !text) return NaN;
    return text === parameter.default ? (parameter.value ?? NaN) : withoutUnit(parameter, text);
  }

  /** @param {string} [part] @returns {Option[]} */
  options(part) {
    return this.#parameters()
      .filter((parameter) => this.values.has(parameter.name) && (!part || parameter.part === part))
      .flatMap(({ name, type }) => {
        const text = this.values.get(name) ?? "";
        const parts = type === "glob" ? text.split(";").map((each) => each.trim()) : [text];
        return parts.filter(Boolean).map((value) => /** @type {Option} */ ([name, value]));
      });
  }

  /** @param {string} name @param {string} text nothing gives the choice back to the effect */
  set(name, text) {
    if (text) this.values.set(name, text);
    else this.values.delete(name);
    this.refresh();
    this.actions.change(name);
  }

  refresh() {
    for (const refresh of this.#refreshers) refresh();
  }

  #parameters() {
    return this.#effect?.parameters.filter(({ name }) => !WITHHELD.includes(name)) ?? [];
  }

  /** What holds unless the user chooses. @param {Parameter} parameter */
  #usual({ name, default: fallback }) {
    const chosen = this.values.get("preset") ?? this.#parameters().find((each) => each.name === "preset")?.default;
    return this.#effect?.presets.find((preset) => preset.name === chosen)?.values[name] ?? fallback ?? "";
  }

  /** @param {Parameter} parameter */
  #row(parameter) {
    const { name } = parameter;
    const reset = make("button", { type: "button", className: "reset", title: "Back to the default" }, "×");
    reset.onclick = () => this.set(name, "");
    const title = make("label", { htmlFor: `option-${name}` }, label(name));
    const row = make("div", { className: "row", title: parameter.help }, title, ...this.#inputs(parameter), reset);
    this.#refreshers.push(() => row.classList.toggle("set", this.values.has(name)));
    return row;
  }

  /** @param {Parameter} parameter @returns {HTMLElement[]} */
  #inputs(parameter) {
    const { name, type, choices, slider } = parameter;
    const wide = { id: `option-${name}`, className: "wide" };
    const current = () => this.values.get(name) ?? this.#usual(parameter);
    if (type === "flag") {
      const box = make("input", { ...wide, type: "checkbox", onchange: () => this.set(name, String(box.checked)) });
      this.#refreshers.push(() => (box.checked = current() === "true"));
      return [box];
    }
    if (choices) {
      const all = choices.includes(parameter.default ?? "") ? choices : ["auto", ...choices];
      const list = make("select", wide, ...all.map((choice) => new Option(choice)));
      list.onchange = () => this.set(name, choices.includes(list.value) ? list.value : "");
      this.#refreshers.push(() => (list.value = current() || "auto"));
      return [list];
    }
    if (type === "file") {
      const [shown, picker] = [make("span"), make("input", { id: wide.id, type: "file", multiple: true })];
      picker.onchange = () => this.actions.choose([...(picker.files ?? [])], (file) => this.set(name, file));
      this.#refreshers.push(() => (shown.textContent = current().replace(UPLOAD, "") || "Choose…"));
      return [make("label", { className: "button wide" }, shown, picker)];
    }
    const text = make("input", { ...wide, type: "text", onchange: () => this.set(name, text.value.trim()) });
    this.#refreshers.push(() => {
      text.value = this.values.get(name) ?? "";
      text.placeholder = this.#usual(parameter) || (parameter.form ?? "");
    });
    const isPlace = type === "point" && parameter.unit === "m";
    if (!isPlace && !(slider && ["number", "integer"].includes(type))) return [text];
    text.className = "";
    if (!slider || isPlace) {
      const done = (/** @type {number[]} */ point) => this.set(name, point.map((v) => +v.toFixed(3)).join(","));
      return [text, make("button", { type: "button", onclick: () => this.actions.pick(done) }, "Pick")];
    }
    const scale = scaleOf(slider);
    const range = make("input", { type: "range", min: "0", max: "1", step: "0.005", ariaLabel: label(name) });
    range.oninput = () => this.set(name, withUnit(parameter, scale.value(range.valueAsNumber)));
    this.#refreshers.push(() => {
      if (document.activeElement !== range) range.valueAsNumber = Math.max(scale.share(this.number(name)) || 0, 0);
    });
    return [range, text];
  }
}

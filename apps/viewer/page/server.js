// What the page asks of the program that serves it.

/**
 * @typedef {[name: string, value: string]} Option
 * @typedef {{name: string, type: string, unit: string, default: string | null, group: string, help: string,
 *   part: string, form?: string, value?: number, choices?: string[], slider?: [number, number]}} Parameter
 * @typedef {{name: string, values: Record<string, string>}} Preset
 * @typedef {{name: string, kind: string, summary: string, scene: string, parameters: Parameter[],
 *   presets: Preset[]}} Effect
 * @typedef {{list: {effects: Effect[]}, inputs: string[], options: Option[], most_upload: number}} Session
 * @typedef {{task: string, inputs: string[], options: Option[], outputs: string[]}} Request
 * @typedef {{inputs: {path: string, unit_m: number, up: string}[], warnings: string[],
 *   stages: {parameters: Record<string, unknown>}[]}} Report
 * @typedef {{files: string[], report: Report, address: (name: string) => string, remove: () => void}} Result
 */

export const UPLOAD = "upload:";

/** @type {(address: string, init?: RequestInit) => Promise<any>} */
async function ask(address, init) {
  const response = await fetch(address, init).catch((error) => {
    throw init?.signal?.aborted ? error : new Error("The viewer has stopped; start `sastrugi view` again");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** @type {() => Promise<Session>} */
export const describeSession = () => ask("session");

/** Returns the name by which requests know it. @type {(name: string, data: Blob) => Promise<string>} */
export async function upload(name, data) {
  await ask(`uploads/${encodeURIComponent(name)}`, { method: "PUT", body: data });
  return UPLOAD + name;
}

/** Messages name uploads by the place where they are kept, which means nothing to the user. @param {string} text */
export const withoutFolders = (text) => text.replace(/\/\S*?sastrugi-view-\w+\/\w+\//g, "");

/**
 * Runs a command to its end. Aborting stops it.
 * @type {(request: Request, signal: AbortSignal, hear: (activity: string, fraction: number) => void) => Promise<Result>}
 */
export async function run(request, signal, hear) {
  const options = [...request.options, ["report", "report.json"]];
  const { id } = await ask("runs", { method: "POST", body: JSON.stringify({ ...request, options }) });
  const remove = () => void fetch(`runs/${id}`, { method: "DELETE" }).catch(() => {});
  try {
    for (let wait = 30; ; wait = Math.min(1.1 * wait, 250)) {
      await new Promise((resolve) => setTimeout(resolve, wait));
      const { code, events, files } = await ask(`runs/${id}`, { signal });
      if (code) throw new Error(events.error?.message ?? `sastrugi ended with the code ${code}`);
      if (events.progress) hear(events.progress.activity, events.progress.fraction);
      if (code === null) continue;
      const address = (/** @type {string} */ name) => `runs/${id}/${encodeURIComponent(name)}`;
      const report = await ask(address("report.json"), { signal });
      return {
        files: files.filter((/** @type {string} */ name) => name !== "report.json").sort(),
        report,
        address,
        remove,
      };
    }
  } catch (error) {
    remove();
    throw error;
  }
}

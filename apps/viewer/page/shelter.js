// The sky that each site sees in many winds, by which the snow that is shown follows the wind before any run.
import * as THREE from "three";

/** @import { Columns } from "./sites.js" */
/** @typedef {{speed: number, from: number}} Wind in m/s and degrees from north */

const CELLS = 384; // across the plan
const LEAST = 0.5; // the share that a change is measured against, or snow that slid into shelter would shoot up
const BARE = 0.12; // the ratio under which a face of snow is hidden

export class Shelter {
  /** By speed, then by bearing. @type {Map<number, Float64Array[]>} */
  #shares = new Map();
  /** @type {Map<number, number[]>} */
  #cells = new Map();
  #bounds = new THREE.Box3();
  #cell = 1;
  /** @type {THREE.Vector3[]} */
  #points = [];
  /** @type {THREE.Vector3[]} */
  #normals = [];
  /** @type {number[]} */
  #radii = [];

  /** @param {Columns} columns of `--sites --shelter` @param {THREE.Matrix4} toView @param {number} unit in metres */
  constructor(columns, toView, unit) {
    for (const [name, values] of columns) {
      const speed = Number(name.match(/^sky_(\d+)_\d+$/)?.[1]);
      if (speed >= 0) this.#shares.set(speed, [...(this.#shares.get(speed) ?? []), values]);
    }
    const [x, y, z, nx, ny, nz, area] = [...columns.values()];
    for (let i = 0; this.#shares.size && i < x.length; i++) {
      this.#points.push(new THREE.Vector3(x[i], y[i], z[i]).applyMatrix4(toView));
      this.#normals.push(new THREE.Vector3(nx[i], ny[i], nz[i]).transformDirection(toView));
      this.#radii.push((0.75 * Math.sqrt(area[i]) * toView.getMaxScaleOnAxis()) / unit);
    }
    const size = this.#bounds.setFromPoints(this.#points).getSize(new THREE.Vector3());
    this.#cell = Math.max(size.x, size.z, 1e-9) / CELLS;
    this.#points.forEach((point, i) => this.#enter(i, point, this.#cell + this.#radii[i]));
  }

  get isEmpty() {
    return !this.#shares.size;
  }

  /** The site under a point of the view, and how high the point is over it; or -1. @param {THREE.Vector3} point */
  siteUnder(point) {
    let [site, height, least] = [-1, 0, Infinity];
    for (const i of this.#cells.get(CELLS * this.#column(point.z, "z") + this.#column(point.x, "x")) ?? []) {
      const [own, normal] = [this.#points[i], this.#normals[i]];
      const [east, south] = [point.x - own.x, point.z - own.z];
      const over = point.y - own.y + (east * normal.x + south * normal.z) / Math.max(normal.y, 0.2);
      const distance = east * east + south * south + over * over * (over < 0 ? 9 : 0.3);
      if (distance < least) [site, height, least] = [i, Math.max(over, 0), distance];
    }
    return { site, height };
  }

  /** How many times as much snow each site gets in one wind as in another. @param {Wind} wind @param {Wind} usual */
  ratios(wind, usual) {
    const before = this.#sharesIn(usual);
    // Where the wind alone had brought snow, it all goes with that wind.
    const isBrought = (/** @type {number} */ i) => before[i] > 0.1 && this.#shares.get(0)?.[0][i] === 0;
    return this.#sharesIn(wind).map(
      (share, i) => 1 + (share - before[i]) / (share < before[i] && isBrought(i) ? before[i] : Math.max(before[i], LEAST)),
    );
  }

  /** White discs, in the view's frame, where only the first wind brings snow. @param {Wind} wind @param {Wind} usual */
  newSnow(wind, usual) {
    const [now, before] = [this.#sharesIn(wind), this.#sharesIn(usual)];
    const sites = [...now.keys()].filter((i) => before[i] < 0.15 && now[i] > 0.2 && this.#normals[i].y > 0.6);
    const material = new THREE.MeshStandardMaterial({ color: 0xf2f5fa, roughness: 1 });
    const [discs, disc] = [
      new THREE.InstancedMesh(new THREE.CircleGeometry(1, 8), material, sites.length),
      new THREE.Object3D(),
    ];
    sites.forEach((i, k) => {
      disc.position.copy(this.#points[i]).addScaledVector(this.#normals[i], 0.2 * this.#radii[i]);
      disc.quaternion.setFromUnitVectors(new THREE.Vector3(0, 0, 1), this.#normals[i]);
      discs.setMatrixAt(k, disc.matrix.compose(disc.position, disc.quaternion, disc.scale.setScalar(this.#radii[i])));
    });
    return Object.assign(discs, { receiveShadow: true, frustumCulled: false });
  }

  /** Between the nearest winds of the table. @param {Wind} wind */
  #sharesIn({ speed, from }) {
    const speeds = [...this.#shares.keys()];
    const upper = Math.max(speeds.filter((each) => each < speed).length, 1);
    const [low, high] = upper < speeds.length ? speeds.slice(upper - 1) : speeds.slice(-2);
    const along = Math.min((speed - low) / (high - low), 1);
    const sum = new Float32Array(this.#points.length);
    for (const [ring, weight] of /** @type {const} */ ([
      [this.#shares.get(low) ?? [], 1 - along],
      [this.#shares.get(high) ?? [], along],
    ])) {
      const place = (((from / 360) % 1) + 1) * ring.length;
      const [first, second] = [0, 1].map((k) => ring[(Math.floor(place) + k) % ring.length]);
      for (let i = 0; i < sum.length; i++) sum[i] += weight * (first[i] + (place % 1) * (second[i] - first[i]));
    }
    return sum;
  }

  /** @param {number} value @param {"x" | "z"} axis */
  #column(value, axis) {
    return Math.min(Math.max(Math.floor((value - this.#bounds.min[axis]) / this.#cell), 0), CELLS - 1);
  }

  /** @param {number} site @param {THREE.Vector3} point @param {number} reach */
  #enter(site, { x, z }, reach) {
    for (let row = this.#column(z - reach, "z"); row <= this.#column(z + reach, "z"); row++)
      for (let column = this.#column(x - reach, "x"); column <= this.#column(x + reach, "x"); column++) {
        const sites = this.#cells.get(CELLS * row + column) ?? [];
        this.#cells.set(CELLS * row + column, sites);
        sites.push(site);
      }
  }
}

/**
 * Ties the snow's meshes to the sites under them. The result scales their thickness by a ratio for each site.
 * @param {THREE.Object3D} model @param {Shelter} shelter
 * @param {number} depth of the snowfall, in the view's units; what hangs over an edge is far higher above its site
 * @returns {(ratios: Float32Array) => void}
 */
export function tieSnow(model, shelter, depth) {
  /** @type {((ratios: Float32Array) => void)[]} */
  const movers = [];
  model.updateWorldMatrix(true, true);
  model.traverse((part) => {
    if (!(part instanceof THREE.Mesh && part.name.startsWith("sastrugi_snow"))) return;
    const [{ position }, point] = [part.geometry.attributes, new THREE.Vector3()];
    const up = new THREE.Vector3(0, 1, 0).applyMatrix3(new THREE.Matrix3().setFromMatrix4(part.matrixWorld).invert());
    const ties = Array.from({ length: position.count }, (_, v) => ({
      place: point.fromBufferAttribute(position, v).clone(),
      ...shelter.siteUnder(point.applyMatrix4(part.matrixWorld)),
    }));
    const { index } = part.geometry;
    const corners = index ? Array.from(index.array) : [];
    movers.push((ratios) => {
      ties.forEach(({ place, site, height }, v) => {
        point.copy(place).addScaledVector(up, site < 0 ? 0 : Math.min(height, depth) * (ratios[site] - 1));
        position.setXYZ(v, point.x, point.y, point.z);
      });
      for (let k = 0; k < corners.length; k += 3) {
        const isBare = corners.slice(k, k + 3).every((v) => ratios[ties[v].site] < BARE);
        for (let c = k; c < k + 3; c++) index.setX(c, corners[isBare ? k : c]);
      }
      if (index) index.needsUpdate = true;
      position.needsUpdate = true;
      part.geometry.computeVertexNormals();
    });
  });
  return (ratios) => movers.forEach((move) => move(ratios));
}

/**
 * The same for a result's own sites. The result gives their columns with the snow scaled.
 * @param {Columns} columns @param {THREE.Matrix4} toView @param {Shelter} shelter
 * @returns {(ratios: Float32Array) => Columns}
 */
export function tieSites(columns, toView, shelter) {
  const [[x, y, z], point] = [[...columns.values()], new THREE.Vector3()];
  const sites = Int32Array.from(x, (_, i) => shelter.siteUnder(point.set(x[i], y[i], z[i]).applyMatrix4(toView)).site);
  return (ratios) =>
    new Map(
      [...columns].map(([name, values]) => [
        name,
        ["snow_depth", "swe"].includes(name) ? values.map((value, i) => value * (ratios[sites[i]] ?? 1)) : values,
      ]),
    );
}

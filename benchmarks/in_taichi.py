"""The peer of `mpm`: MLS-MPM in Taichi on the processor. It prints its mean plastic volume, energy and seconds."""

import os
import time

import numpy as np
import taichi as ti

SIDE, NODES, FLOOR, STEPS = 64, 128, 3, 100
CELL, STEP, DENSITY = 1 / NODES, 1e-4, 400
VOLUME = (CELL / 2) ** 3
SHEAR, LAME = 1.4e5 / 2.4, 1.4e5 * 0.2 / (1.2 * 0.6)

ti.init(arch=ti.cpu, cpu_max_num_threads=len(os.sched_getaffinity(0)), offline_cache=False)
position, velocity = (ti.Vector.field(3, ti.f32, SIDE**3) for _ in range(2))
affine, elastic = (ti.Matrix.field(3, 3, ti.f32, SIDE**3) for _ in range(2))
plastic = ti.field(ti.f32, SIDE**3)
grid = ti.Vector.field(4, ti.f32, (NODES,) * 3)  # momentum and mass
REACH = ((40, 88), (40, 88), (0, 44))  # only these nodes are ever used


def scatter() -> ti.i32:
    for node in ti.grouped(ti.ndrange(*REACH)):
        grid[node] = ti.Vector.zero(ti.f32, 4)
    for p in position:
        u, stretch, v = ti.svd((ti.Matrix.identity(ti.f32, 3) + STEP * affine[p]) @ elastic[p])
        volume = 1.0
        for k in ti.static(range(3)):
            kept = ti.min(ti.max(stretch[k, k], 1 - 0.025), 1 + 0.0075)
            plastic[p] *= stretch[k, k] / kept
            stretch[k, k] = kept
            volume *= kept
        f = u @ stretch @ v.transpose()
        elastic[p] = f
        hardness = ti.min(ti.max(ti.exp(10 * (1 - plastic[p])), 0.1), 5)
        stress = 2 * SHEAR * (f - u @ v.transpose()) @ f.transpose()
        stress += ti.Matrix.identity(ti.f32, 3) * LAME * volume * (volume - 1)
        slope = affine[p] - 4 * STEP * NODES**2 / DENSITY * hardness * stress
        low = ti.cast(position[p] * NODES - 0.5, ti.i32)
        t = position[p] * NODES - low
        weights = [0.5 * (1.5 - t) ** 2, 0.75 - (t - 1) ** 2, 0.5 * (t - 0.5) ** 2]
        for i, j, k in ti.static(ti.ndrange(3, 3, 3)):
            given = velocity[p] + slope @ ((ti.Vector([i, j, k]) - t) * CELL)
            share = weights[i][0] * weights[j][1] * weights[k][2]
            grid[low + ti.Vector([i, j, k])] += share * ti.Vector([given[0], given[1], given[2], 1])
    return 0  # a kernel cannot be annotated to return None


def gather() -> ti.i32:
    for node in ti.grouped(ti.ndrange(*REACH)):
        if grid[node][3] > 0:
            grid[node] = grid[node] / grid[node][3] - ti.Vector([0, 0, 9.81 * STEP, 0])
            if node[2] < FLOOR:
                grid[node][2] = ti.max(grid[node][2], 0)
    for p in position:
        low = ti.cast(position[p] * NODES - 0.5, ti.i32)
        t = position[p] * NODES - low
        weights = [0.5 * (1.5 - t) ** 2, 0.75 - (t - 1) ** 2, 0.5 * (t - 0.5) ** 2]
        mean, slope = ti.Vector.zero(ti.f32, 3), ti.Matrix.zero(ti.f32, 3, 3)
        for i, j, k in ti.static(ti.ndrange(3, 3, 3)):
            taken = weights[i][0] * weights[j][1] * weights[k][2] * grid[low + ti.Vector([i, j, k])].xyz
            mean += taken
            slope += 4 * NODES * taken.outer_product(ti.Vector([i, j, k]) - t)
        velocity[p], affine[p] = mean, slope
        position[p] += STEP * mean
    return 0


def reset() -> None:
    x, y, z = ((np.indices((SIDE,) * 3).reshape(3, -1) + 0.5 - SIDE / 2) * CELL / 2).astype(np.float32)
    position.from_numpy(np.stack([x + 0.5, y + 0.5, z + (FLOOR + SIDE / 4) * CELL], axis=1))
    velocity.from_numpy(np.stack([-80 * z * y, 80 * z * x, np.full_like(z, -3)], axis=1))
    elastic.from_numpy(np.tile(np.eye(3, dtype=np.float32), (SIDE**3, 1, 1)))
    affine.fill(0)
    plastic.fill(1)


def main() -> None:
    kernels = [ti.kernel(scatter), ti.kernel(gather)]
    start = 0.0
    for steps in (1, STEPS):  # the first compiles them
        reset()
        start = time.perf_counter()
        for kernel in kernels * steps:
            kernel()
        ti.sync()
    seconds = time.perf_counter() - start
    energy = DENSITY * VOLUME / 2 * (velocity.to_numpy().astype(float) ** 2).sum()
    print("FIGURES", plastic.to_numpy().mean(), energy, seconds)


main()

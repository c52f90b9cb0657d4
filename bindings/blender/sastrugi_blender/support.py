"""Which of the original surfaces each part of a result rests on, in the pose that was sent."""

from collections.abc import Collection, Generator, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from mathutils.bvhtree import BVHTree

from .exchange import Array, Surface
from .program import Step

BATCH = 20000  # queries between two steps
LEAST_SHARE = 0.03  # of a lump's contact, or of a surface's own area, with which that surface holds a part of the lump


def area_vectors(corners: Array) -> Array:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


class Finder:
    """Finds the nearest of some triangles."""

    def __init__(self, corners: Array) -> None:
        self.areas = np.linalg.norm(area_vectors(corners), axis=1)
        self._kept = np.flatnonzero(self.areas >= 1e-9 * self.areas.max())
        self._origin = corners[0, 0]  # the tree works in single precision
        points = (corners[self._kept] - self._origin).reshape(-1, 3)
        self._tree = BVHTree.FromPolygons(points.tolist(), np.arange(len(points)).reshape(-1, 3).tolist())

    def nearest(self, points: Array) -> Generator[Step, None, tuple[Array, Array]]:
        """Returns the triangles, and the points on them."""
        triangles, feet = np.empty(len(points), int), np.empty((len(points), 3))
        for first in range(0, len(points), BATCH):
            if first:
                yield "attaching", first / len(points)
            part = slice(first, first + BATCH)
            hits = [self._tree.find_nearest(point) for point in (points[part] - self._origin).tolist()]
            triangles[part], feet[part] = [hit[2] for hit in hits], [hit[0][:] for hit in hits]
        return self._kept[triangles], feet + self._origin


class Scenery(Finder):
    """Several surfaces as one. What has melted is shrunk, so that a puddle under it is nearer to the ground."""

    def __init__(self, surfaces: Sequence[Surface], melted: Collection[str]) -> None:
        super().__init__(np.concatenate([item.corners(0.9 if item.name in melted else 1) for item in surfaces]))
        self.melted = np.array([surface.name in melted for surface in surfaces])
        self.surface_of = np.repeat(np.arange(len(surfaces)), [len(surface.triangles) for surface in surfaces])
        self.surface_areas = np.bincount(self.surface_of, self.areas)


def groups(labels: Array) -> Iterator[Array]:
    """The indices that share each label."""
    order = np.argsort(labels, kind="stable")
    yield from np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def _lump_labels(points: Array, triangles: Array) -> Array:
    """Labels connected triangles alike."""
    roots, starts, ends = np.arange(len(points)), triangles[:, :2].ravel(), triangles[:, 1:].ravel()
    while (apart := roots[starts] != roots[ends]).any():
        starts, ends = starts[apart], ends[apart]
        roots[np.maximum(roots[starts], roots[ends])] = np.minimum(roots[starts], roots[ends])
        while (roots != (above := roots[roots])).any():
            roots = above
    return roots[triangles[:, 0]]


@dataclass
class Load:
    """Snow or ice, as connected lumps. Its arrays have an entry for each face."""

    points: Array
    triangles: Array
    lumps: Array
    touches: Array  # whether it is one by which its lump is held
    carriers: Array  # the index of a surface

    def settle(self, faces: Array, areas: Array, scenery: Scenery) -> Generator[Step, None, None]:
        """Until now, a face's carrier is merely the nearest surface."""
        nearest, touches, melted = self.carriers[faces], self.touches[faces], scenery.melted
        corners = self.points[self.triangles[faces]]
        size = np.ptp(corners, axis=(0, 1))
        if areas[melted[nearest]].sum() > areas.sum() / 2:  # what is left of an object is that object
            touches = melted[nearest]
        elif size[2] > 2 * size[:2].max() and areas[touches].sum() < areas.sum() / 4:
            heights = corners[:, 0, 2]  # an icicle only brushes what it passes
            touches &= heights >= heights[touches].max() - size[2] / 10
        contact = np.bincount(nearest[touches], areas[touches], len(melted))
        holds = contact >= np.minimum(LEAST_SHARE * np.minimum(contact.sum(), scenery.surface_areas), contact.max())
        self.touches[faces] = touches = touches & holds[nearest]
        self.carriers[faces] = np.where(touches, nearest, contact.argmax())
        if len(np.unique(nearest[touches])) > 1:
            under, _ = yield from Finder(corners[touches]).nearest(corners[~touches].mean(axis=1))
            self.carriers[faces[~touches]] = nearest[touches][under]

    def is_shared(self) -> Array:
        """Whether a face's lump rests on several surfaces."""
        _, firsts, lumps = np.unique(self.lumps, return_index=True, return_inverse=True)
        return np.isin(lumps, lumps[self.carriers != self.carriers[firsts][lumps]])

    def footholds(self, faces: Array) -> Generator[Step, None, Array]:
        """For the vertices of these faces, the places by which they are held."""
        feet = self.points.copy()
        for lump in (faces[group] for group in groups(self.lumps[faces])):
            vertices, touching = np.unique(self.triangles[lump]), lump[self.touches[lump]]
            base = self.points[self.triangles[touching if len(touching) else lump]]
            if np.ptp(base, axis=(0, 1)).max() < np.ptp(self.points[vertices], axis=0).max() / 2:
                feet[vertices] = base.mean(axis=(0, 1))  # an icicle is stiff, and hangs from its root
            else:
                _, feet[vertices] = yield from Finder(base).nearest(self.points[vertices])
        return feet


def weigh(points: Array, triangles: Array, scenery: Scenery, lies: bool) -> Generator[Step, None, Load]:
    """What `lies` is not held by the walls that it leans on."""
    corners = points[triangles]
    centres, normals = corners.mean(axis=1), area_vectors(corners)
    areas = np.linalg.norm(normals, axis=1)
    nearest, feet = yield from scenery.nearest(centres)
    gaps = np.linalg.norm(feet - centres, axis=1)
    touches = gaps < np.median(np.sqrt(areas))
    if lies:
        touches &= normals[:, 2] < -0.3 * areas
    load = Load(points, triangles, _lump_labels(points, triangles), touches, scenery.surface_of[nearest])
    for faces in groups(load.lumps):
        if not touches[faces].any():
            touches[faces[gaps[faces].argmin()]] = True
        yield from load.settle(faces, areas[faces], scenery)
    return load

"""Dividing, cutting and joining imported objects, whose faces are all triangles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from .exchange import NAME, Array, read, transformed, unit


def geometry(item: Any) -> tuple[Array, Array]:
    """Its points in the world, and its triangles."""
    points = transformed(np.array(item.matrix_world), read(item.data.vertices, "co", 3))
    return points, read(item.data.loops, "vertex_index", 1, np.int32).reshape(-1, 3)


def _halve_edges(corners: Array, low: Array, high: Array, fineness: int) -> Array:
    """Until `fineness` of them span a box, and fewer further out. Only an edge decides that, so no cracks open.

    A corner is a point and any further numbers.
    """
    done, shortest = [], (high - low).max() / fineness
    while len(corners):
        starts, ends = corners[:, :, :3], np.roll(corners[:, :, :3], -1, axis=1)
        lengths, middles = np.linalg.norm(ends - starts, axis=2), (starts + ends) / 2
        lengths *= lengths > shortest + np.maximum(low - middles, middles - high)[:, :, :2].max(axis=2).clip(0)
        is_long = lengths.any(axis=1)
        done.append(corners[~is_long])
        order = (lengths[is_long].argmax(axis=1) + np.arange(3)[:, None]) % 3
        a, b, c = corners[np.flatnonzero(is_long), order]
        corners = np.concatenate([np.stack([a, (a + b) / 2, c], axis=1), np.stack([(a + b) / 2, b, c], axis=1)])
    return np.concatenate(done)


@dataclass
class Facets:
    """An object's faces, welded and divided. Flat snow has too few to bend, or to be cut between two objects."""

    points: Array  # in the world
    triangles: Array
    parents: Array  # the face of which each is a part
    weights: Array  # of each corner, for the parent's corners
    wholes: Array  # the parents' own triangles

    def rejoined(self, faces: Array, is_plain: Array) -> tuple[Array, Array, Array]:
        """Their triangles, parents and weights, with the parents in place of those that need not be divided."""
        fine, plain = faces[~is_plain[faces]], np.unique(self.parents[faces[is_plain[faces]]])
        weights = np.concatenate([self.weights[fine], np.tile(np.eye(3), (len(plain), 1, 1))])
        return np.concatenate([self.triangles[fine], self.wholes[plain]]), np.append(self.parents[fine], plain), weights


def _weld(corners: Array) -> tuple[Array, Array]:
    """Returns the distinct points, and the triangles."""
    order, indices = np.lexsort(corners.T), np.empty(len(corners), int)
    is_new = np.append(True, np.diff(corners[order], axis=0).any(axis=1))
    indices[order] = np.cumsum(is_new) - 1
    return corners[order[is_new]], indices.reshape(-1, 3)


def divide(item: Any, boxes: Sequence[tuple[Array, Array, int]]) -> Facets:
    points, triangles = geometry(item)
    wholes, count = points[triangles], len(triangles)
    numbers = np.broadcast_to(np.arange(count)[:, None, None], (count, 3, 1))
    corners = np.concatenate([wholes, np.broadcast_to(np.eye(3), wholes.shape), numbers], axis=2)
    for box in boxes:
        corners = _halve_edges(corners, *box)
    points, indices = _weld(np.concatenate([wholes, corners[:, :, :3]]).reshape(-1, 3))
    kept = (indices != np.roll(indices, 1, axis=1)).all(axis=1)[count:]
    return Facets(
        points, indices[count:][kept], corners[kept, 0, 6].astype(int), corners[kept, :, 3:6], indices[:count]
    )


def _corner_normals(mesh: Any) -> Array:
    if hasattr(mesh, "calc_normals_split"):  # before Blender 4.1
        mesh.calc_normals_split()
    return read(mesh.loops, "normal", 3)


def _blend(values: Array, parents: Array, weights: Array) -> Array:
    """From the parents' corners to the facets'."""
    width = values.shape[1]
    return (weights @ values.reshape(-1, 3, width)[parents]).astype(np.float32).reshape(-1, width)


def parts(item: Any, facets: Facets, choices: Sequence[Array], is_plain: Array) -> Iterator[Any]:
    """Yields a new object for each choice of facets. Its vertices are in the order of their points."""
    whole = item.data
    points = transformed(np.linalg.inv(np.array(item.matrix_world)), facets.points)
    slots, normals = read(whole.polygons, "material_index", 1, np.int32), _corner_normals(whole)
    uvs = {layer.name: read(layer.data, "uv", 2) for layer in whole.uv_layers}
    spread = {"POINT": read(whole.loops, "vertex_index", 1, np.int32).ravel(), "CORNER": slice(None)}
    colours = {layer.name: read(layer.data, "color", 4)[spread[layer.domain]] for layer in whole.color_attributes}
    for faces in choices:
        triangles, parents, weights = facets.rejoined(faces, is_plain)
        vertices, triangles = np.unique(triangles, return_inverse=True)
        mesh = bpy.data.meshes.new(whole.name)
        mesh.from_pydata(points[vertices].tolist(), [], triangles.reshape(-1, 3).tolist())
        for material in whole.materials:
            mesh.materials.append(material)
        mesh.polygons.foreach_set("material_index", slots[parents].ravel())
        mesh.polygons.foreach_set("use_smooth", np.ones(len(parents), bool))
        for name, values in uvs.items():
            mesh.uv_layers.new(name=name).data.foreach_set("uv", _blend(values, parents, weights).ravel())
        for name, values in colours.items():
            layer = mesh.color_attributes.new(name, "FLOAT_COLOR", "CORNER")
            layer.data.foreach_set("color", _blend(values, parents, weights).ravel())
            mesh.color_attributes.render_color_index = 0
        if hasattr(mesh, "use_auto_smooth"):
            mesh.use_auto_smooth = True
        mesh.normals_split_custom_set(unit(_blend(normals, parents, weights)).tolist())
        part = item.copy()
        part.data = mesh
        item.users_collection[0].objects.link(part)
        yield part


def join(items: Sequence[Any]) -> Any:
    """Returns a new object in their place, whose space is the world's."""
    whole = bpy.data.objects.new(items[0].name, bpy.data.meshes.new(items[0].name))
    whole[NAME] = items[0][NAME]
    items[0].users_collection[0].objects.link(whole)
    with bpy.context.temp_override(active_object=whole, selected_editable_objects=[whole, *items]):
        bpy.ops.object.join()
    return whole

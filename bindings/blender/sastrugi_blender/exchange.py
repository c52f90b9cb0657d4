"""From Blender's objects to glTF files, and back."""

import contextlib
import json
import struct
import zlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

SURFACES = {"MESH", "CURVE", "SURFACE", "META", "FONT"}
NAME = "sastrugi_name"  # a property of what is imported: its name in the file, which Blender may have had to change
Array = Any  # NumPy's
Key = tuple[str, tuple[int, ...]]  # a selected object, and the path to one of its instances


@dataclass(frozen=True)
class Piece:
    """An object as it is shown: with its modifiers, or as one instance."""

    name: str
    owner: str  # the selected object that is it, or that makes the instance
    mesh: Any
    matrix: Any


@dataclass(frozen=True)
class Surface:
    """The shape that a piece had when it was sent."""

    key: Key
    name: str
    source: str  # the object whose own shape it is, if there is one
    points: Array
    triangles: Array
    matrix: Array
    owner_matrix: Array

    def corners(self, scale: float = 1) -> Array:
        """Of each triangle, in the world."""
        centre = self.points.mean(axis=0, dtype=float)
        return transformed(self.matrix, centre + scale * (self.points - centre))[self.triangles]

    def box(self) -> tuple[Array, Array]:
        points = transformed(self.matrix, self.points)
        return points.min(axis=0), points.max(axis=0)


def read(items: Any, name: str, width: int, kind: type = np.float32) -> Array:
    """A row for each item."""
    values: Any = np.empty(width * len(items), kind)
    items.foreach_get(name, values)
    return values.reshape(-1, width)


def transformed(matrix: Array, points: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)


def surfaces(owners: Collection[str]) -> Iterator[tuple[Key, Any]]:
    """The depsgraph's instances that show faces for these objects."""
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        owner, mesh = (instance.parent if instance.is_instance else instance.object).original, instance.object.data
        is_repeated = instance.object.type != "MESH" and not instance.is_instance  # its mesh follows as an instance
        is_shown = owner.name in owners and instance.object.type in SURFACES and not is_repeated
        if is_shown and isinstance(mesh, bpy.types.Mesh) and mesh.polygons:
            yield (owner.name, tuple(instance.persistent_id) if instance.is_instance else ()), instance


def with_faces(owners: Collection[str]) -> set[str]:
    return {owner for (owner, _), _ in surfaces(owners)}


def snapshot(owners: Collection[str]) -> list[Surface]:
    found, shapes, graph = [], {}, bpy.context.evaluated_depsgraph_get()
    for key, instance in surfaces(owners):
        mesh, source = instance.object.data, instance.object.original
        if mesh.as_pointer() not in shapes:
            mesh.calc_loop_triangles()
            shapes[mesh.as_pointer()] = read(mesh.vertices, "co", 3), read(mesh.loop_triangles, "vertices", 3, np.int32)
        is_own = source.type in SURFACES - {"MESH"} or source.evaluated_get(graph).data == mesh
        matrices = (np.array(item.matrix_world) for item in (instance, instance.parent or instance))
        found.append(Surface(key, source.name, source.name if is_own else "", *shapes[mesh.as_pointer()], *matrices))
    return [surface for surface in found if np.ptp(surface.box(), axis=0).any()]


def _gather(owners: Collection[str]) -> list[Piece]:
    pieces, meshes = [], {}
    for (owner, _), instance in surfaces(owners):
        shown = instance.object
        materials = [slot.material and slot.material.original for slot in shown.material_slots]
        key = (shown.data.as_pointer(), *materials)
        if key not in meshes:
            meshes[key] = bpy.data.meshes.new_from_object(shown)
            for slot, material in enumerate(materials[: len(meshes[key].materials)]):
                meshes[key].materials[slot] = material
        pieces.append(Piece(shown.original.name, owner, meshes[key], instance.matrix_world.copy()))
    return pieces


@contextlib.contextmanager
def _keeping_selection() -> Iterator[None]:
    objects = bpy.context.view_layer.objects
    selected, active = list(bpy.context.selected_objects), objects.active
    for item in selected:
        item.select_set(False)
    try:
        yield
    finally:
        for item in bpy.context.selected_objects:
            item.select_set(False)
        for item in selected:
            item.select_set(True)
        objects.active = active


def _edit_nodes(path: Path, edit: Callable[[dict[str, Any]], None]) -> None:
    data = path.read_bytes()
    (size,) = struct.unpack_from("<I", data, 12)
    document, rest = json.loads(data[20 : 20 + size]), data[20 + size :]
    for node in document.get("nodes", ()):
        edit(node)
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    header = struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(rest), len(text), b"JSON")
    path.write_bytes(header + text + rest)


def _label_nodes(path: Path, labels: dict[str, tuple[str, Any]]) -> None:
    """A copy in Blender can have neither its original's name nor a sheared matrix, so the file is given both."""
    y_up = Matrix(((1, 0, 0, 0), (0, 0, 1, 0), (0, -1, 0, 0), (0, 0, 0, 1)))

    def label(node: dict[str, Any]) -> None:
        node["name"], matrix = labels[node["name"]]
        node["matrix"] = [value for column in (y_up @ matrix @ y_up.transposed()).col for value in column]

    _edit_nodes(path, label)


def export(owners: Collection[str], path: Path) -> dict[str, set[str]]:
    """Writes them in metres, and returns the owners of each name in the file."""
    scene, pieces = bpy.context.scene, _gather(owners)
    to_metres = Matrix.Scale(scene.unit_settings.scale_length, 4)
    copies = [bpy.data.objects.new(f"sastrugi {number}", piece.mesh) for number, piece in enumerate(pieces)]
    try:
        with _keeping_selection():
            for copy in copies:
                scene.collection.objects.link(copy)
            for copy in copies:
                copy.select_set(True)
            choices = {"use_selection": True, "use_active_scene": True, "export_animations": False}
            bpy.ops.export_scene.gltf(filepath=str(path), export_format="GLB", **choices)
        _label_nodes(path, {c.name: (p.name, to_metres @ p.matrix) for c, p in zip(copies, pieces, strict=True)})
    finally:
        bpy.data.batch_remove([*copies, *{piece.mesh for piece in pieces}])
    named: dict[str, set[str]] = {}
    for piece in pieces:
        named.setdefault(piece.name, set()).add(piece.owner)
    return named


def _share_images(images: Collection[Any], known: dict[int, str]) -> None:
    """Every frame's file brings its own pictures, which are mostly the last frame's."""
    for image in images:
        if not image.packed_file:
            continue
        key = zlib.crc32(image.packed_file.data) ^ zlib.crc32(image.colorspace_settings.name.encode())
        if first := bpy.data.images.get(known.get(key, "")):
            image.user_remap(first)
            bpy.data.images.remove(image)
        else:
            known[key] = image.name


def load(path: Path, collection: Any, known_images: dict[int, str]) -> list[Any]:
    """Returns the new objects. The importer itself heeds the scene's unit scale."""
    if "bool" not in vars(np):  # the importer of Blender 3.4 needs this name, which NumPy 1.24 dropped
        vars(np)["bool"] = bool
    _edit_nodes(path, lambda node: node.setdefault("extras", {}).update({NAME: node.get("name", "")}))
    objects, images = set(bpy.data.objects), set(bpy.data.images)
    with _keeping_selection():
        bpy.ops.import_scene.gltf(filepath=str(path))
    added = [item for item in bpy.data.objects if item not in objects]
    for item in added:
        for other in item.users_collection:
            other.objects.unlink(item)
        collection.objects.link(item)
    _share_images([image for image in bpy.data.images if image not in images], known_images)
    return added

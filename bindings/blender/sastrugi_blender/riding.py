"""Makes what an effect has left in one pose follow the originals through the timeline."""

from collections.abc import Collection, Generator, Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from . import binding, meshes, support
from .exchange import NAME, Array, Key, Surface, read, transformed
from .motion import Course
from .program import Step

Riders = list[tuple[Any, Course]]
FINENESS = {False: 12, True: 32}  # edges of snow along an object, by whether that bends
FOR_RENDER = {"show_render": "show_viewport", "render_levels": "levels", "render_steps": "steps"}
FOR_RENDER |= {"render_resolution": "resolution"}


def _as_in_viewport(source: Any, collection: Any) -> Any:
    """The object, or a hidden twin of it if a render would give it other vertices than those that were bound."""
    changes = [
        (modifier.name, name, getattr(modifier, shown))
        for modifier in source.modifiers
        for name, shown in FOR_RENDER.items()
        if hasattr(modifier, name) and getattr(modifier, name) != getattr(modifier, shown)
    ]
    has_own_resolution = getattr(source.data, "render_resolution_u", 0)
    if not changes and not has_own_resolution:
        return source
    twin = source.copy()  # it shares the mesh, the shape keys and the action
    twin.name = f"{source.name} as bound"
    for modifier, name, value in changes:
        setattr(twin.modifiers[modifier], name, value)
    if has_own_resolution:
        twin.data = source.data.copy()
        twin.data.render_resolution_u = 0
    collection.objects.link(twin)
    hide(twin)
    return twin


def hide(item: Any) -> None:
    """It is still evaluated for what follows it."""
    item.hide_render = True
    item.hide_set(True)


def outvote_keys(item: Any) -> None:
    """Keys on a hidden object's visibility would bring it back."""
    item.driver_add("hide_render").driver.expression = "1"


def _key_places(empty: Any, course: Course) -> None:
    empty.rotation_mode, place = "QUATERNION", Matrix()
    for frame in sorted(course.shown[False]):
        place = course.places.get(frame, place)
        empty.location, turn, empty.scale = place.decompose()
        empty.rotation_quaternion = turn if turn.dot(empty.rotation_quaternion) >= 0 else -turn
        for path in ("location", "rotation_quaternion", "scale"):
            empty.keyframe_insert(path, frame=frame)


class Harness:
    """Attaches the models of one run. It keeps names and not objects, which an undo between two steps would free."""

    def __init__(self, surfaces: Sequence[Surface], courses: dict[Key, Course], replaced: Collection[str]) -> None:
        self.surfaces, self.courses, self.replaced = surfaces, courses, replaced
        self.warnings: set[str] = set()
        self._sceneries: dict[tuple[Any, ...], support.Scenery] = {}
        self._anchors: dict[Key, str] = {}
        self._targets: dict[str, str] = {}
        self._nodes: dict[tuple[Key, bytes], str] = {}

    def _scenery(self, surfaces: Sequence[Surface], melted: Collection[str] = ()) -> support.Scenery:
        if (keys := (*(surface.key for surface in surfaces), *sorted(melted))) not in self._sceneries:
            self._sceneries[keys] = support.Scenery(surfaces, melted)
        return self._sceneries[keys]

    def _anchor(self, surface: Surface, collection: Any) -> Any:
        """An empty that goes where the surface does. A child of the original itself might be instanced by it."""
        if surface.key not in self._anchors:
            empty, course = bpy.data.objects.new(f"On {surface.name}", None), self.courses[surface.key]
            collection.objects.link(empty)
            if course.wanders:
                _key_places(empty, course)
            else:
                empty.matrix_basis = Matrix(surface.owner_matrix)
                empty.constraints.new("COPY_TRANSFORMS").target = bpy.data.objects[surface.key[0]]
            self._anchors[surface.key] = empty.name
        return bpy.data.objects[self._anchors[surface.key]]

    def _bends(self, surface: Surface) -> bool:
        course = self.courses[surface.key]
        if course.bends and (len(course.sizes) > 1 or not surface.source):
            cause = "its faces change from frame to frame" if surface.source else "nodes bend its instances"
            self.warnings.add(f"{surface.name}: {cause}, so the result follows its place but keeps one shape")
            return False
        return course.bends

    def _bind(self, item: Any, surface: Surface, holds: Array, is_copy: bool) -> Generator[Step, None, None]:
        triangles, feet = yield from self._scenery([surface]).nearest(holds)
        to_item, points = np.linalg.inv(np.array(item.matrix_world)), read(item.data.vertices, "co", 3)
        matrix = to_item @ surface.matrix
        if surface.source not in self._targets:
            source = bpy.data.objects[surface.source]
            target = _as_in_viewport(source, item.users_collection[0])
            if target != source and self.courses[surface.key].blinks:
                outvote_keys(target)
            self._targets[surface.source] = target.name
        if (key := (surface.key, matrix.tobytes())) not in self._nodes:
            self._nodes[key] = binding.make_nodes(bpy.data.objects[self._targets[surface.source]], surface, matrix).name
        if item.data.users > 1:
            item.data = item.data.copy()
        feet = points if is_copy else transformed(to_item, feet)
        binding.bind(item, points, feet, surface, triangles, matrix, bpy.data.node_groups[self._nodes[key]])

    def _mount(self, item: Any, surface: Surface) -> tuple[Any, Course]:
        course, place = self.courses[surface.key], np.array(item.matrix_world)
        item.parent = self._anchor(surface, item.users_collection[0])
        item.matrix_basis = Matrix()
        rest = surface.matrix if course.wanders else surface.owner_matrix
        item.matrix_parent_inverse = Matrix(np.linalg.pinv(rest) @ place)
        return item, course

    def _attach_copy(self, item: Any) -> Generator[Step, None, Riders]:
        namesakes = [surface for surface in self.surfaces if surface.name == item[NAME]]
        if not any(surface.key in self.courses for surface in namesakes):
            return []
        (points, triangles), scenery = meshes.geometry(item), self._scenery(namesakes)
        centres = points[triangles].mean(axis=1)
        nearest, _ = yield from scenery.nearest(centres[:: 1 + len(centres) // 200])
        surface = namesakes[np.bincount(scenery.surface_of[nearest]).argmax()]
        if surface.key not in self.courses:
            return []
        if self._bends(surface):
            points[triangles] = centres[:, None]  # a face tells apart the vertices of lips that are closed
            yield from self._bind(item, surface, points, is_copy=True)
        return [self._mount(item, surface)]

    def _attach_crystals(self, items: list[Any]) -> Generator[Step, None, Riders]:
        """Each is stiff, and stands on its origin."""
        scenery, riders = self._scenery(self.surfaces), Riders()
        origins = np.array([item.matrix_world.translation for item in items])
        nearest, _ = yield from scenery.nearest(origins)
        for group in support.groups(carriers := scenery.surface_of[nearest]):
            surface, chosen = self.surfaces[carriers[group[0]]], [items[k] for k in group]
            if surface.key not in self.courses:
                continue
            if self._bends(surface):  # a modifier on each of thousands would be slow
                for item, origin in zip(chosen, origins[group], strict=True):
                    item.data = item.data.copy()
                    layer = item.data.attributes.new("origin", "FLOAT_VECTOR", "POINT")
                    layer.data.foreach_set("vector", np.tile(origin.astype(np.float32), len(layer.data)))
                spent, chosen = [item.data for item in chosen], [meshes.join(chosen)]
                bpy.data.batch_remove(spent)
                layers = chosen[0].data.attributes
                holds = read(layers["origin"].data, "vector", 3)
                layers.remove(layers["origin"])
                yield from self._bind(chosen[0], surface, holds, is_copy=False)
            riders += [self._mount(item, surface) for item in chosen]
        return riders

    def _attach_load(self, item: Any, melted: Collection[str]) -> Generator[Step, None, Riders]:
        """Cuts it into a part for each surface that changes, and one that stays."""
        scenery, riders = self._scenery(self.surfaces, melted), Riders()
        courses = [self.courses.get(surface.key) for surface in self.surfaces]
        pairs = zip(self.surfaces, courses, strict=True)
        facets = meshes.divide(item, [(*surface.box(), FINENESS[course.bends]) for surface, course in pairs if course])
        load = yield from support.weigh(facets.points, facets.triangles, scenery, lies=item[NAME] == "sastrugi_snow")
        changes, bends = np.array([(bool(course), bool(course and course.bends)) for course in courses]).T
        if not changes[load.carriers].any():
            return []
        choices = list(support.groups(np.where(changes[load.carriers], load.carriers, -1)))
        parts = list(meshes.parts(item, facets, choices, ~(load.is_shared() | bends[load.carriers])))
        bpy.data.batch_remove([item, *([item.data] if item.data.users == 1 else [])])
        for faces, part in zip(choices, parts, strict=True):
            surface = self.surfaces[load.carriers[faces[0]]]
            if surface.key not in self.courses:
                continue
            if self._bends(surface):
                holds = yield from load.footholds(faces)
                yield from self._bind(part, surface, holds[np.unique(load.triangles[faces])], is_copy=False)
            riders.append(self._mount(part, surface))
        return riders

    def attach(self, items: Sequence[Any]) -> Generator[Step, None, Riders]:
        """Takes the objects of one model, and returns those that now follow something. It may cut and join them."""
        bpy.context.view_layer.update()
        named: dict[str, list[Any]] = {}
        for item in items:
            if item.type == "MESH" and item.data.polygons:
                named.setdefault(item[NAME], []).append(item)
        melted = {name for name in self.replaced if name not in named}
        riders = Riders()
        for name, group in named.items():
            if name not in self.replaced and name.endswith("_crystals"):
                riders += yield from self._attach_crystals(group)
                continue
            for item in group:
                riders += (
                    yield from self._attach_copy(item) if name in self.replaced else self._attach_load(item, melted)
                )
        return riders

"""What each surface of the selection does over the scene's frames."""

import time
import zlib
from collections.abc import Collection, Generator
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from . import exchange
from .program import Step

BUSY = 0.1  # s of work between two steps


@dataclass
class Course:
    """The history of one object or instance."""

    places: dict[int, Any] = field(default_factory=dict)  # its matrix, in the frames where that changes
    shapes: set[int] = field(default_factory=set)  # checksums
    sizes: set[tuple[int, int]] = field(default_factory=set)  # of vertices and corners
    shown: dict[bool, set[int]] = field(default_factory=lambda: {False: set(), True: set()})  # by being a render
    offset: Any = None  # its first matrix within its owner
    wanders: bool = False  # within its owner
    blinks: bool = False  # it is in some frames only

    @property
    def bends(self) -> bool:
        return len(self.shapes) > 1

    @property
    def moves(self) -> bool:
        return self.bends or len(self.places) > 1

    def is_restless(self, frames: range) -> bool:
        """Whether one pose fails to stand for it in the viewport."""
        return self.moves or len(self.shown[False]) < len(frames)


def _may_change(item: Any) -> bool:
    causes = (item.animation_data, item.constraints, item.modifiers, item.rigid_body, item.is_instancer)
    if any(causes) or item.type not in ("MESH", "EMPTY", "ARMATURE"):
        return True
    shapes = item.data and (item.data.animation_data or getattr(item.data, "shape_keys", None))
    return bool(shapes or item.type == "ARMATURE" or (item.parent and _may_change(item.parent)))


def _note_frame(courses: dict[exchange.Key, Course], owners: Collection[str], frame: int) -> None:
    shapes: dict[int, int] = {}
    for key, instance in exchange.surfaces(owners):
        course, mesh = courses.setdefault(key, Course()), instance.object.data
        owner, place = instance.parent if instance.is_instance else instance.object, instance.matrix_world.copy()
        if not course.bends:
            if mesh.as_pointer() not in shapes:
                shapes[mesh.as_pointer()] = zlib.crc32(exchange.read(mesh.vertices, "co", 3).tobytes())
            course.shapes.add(shapes[mesh.as_pointer()])
        course.sizes.add((len(mesh.vertices), len(mesh.loops)))
        if place != next(reversed(course.places.values()), None):
            course.places[frame] = place
        if instance.is_instance and owner.matrix_world.determinant() and not course.wanders:
            offset = np.array(owner.matrix_world.inverted() @ place)
            course.offset = offset if course.offset is None else course.offset
            course.wanders = bool(np.abs(offset - course.offset).max() > 1e-4 * np.abs(offset).max())
        course.shown[False].add(frame)
        if not owner.hide_render:
            course.shown[True].add(frame)


def survey(scene: Any, selected: Collection[str], frames: range) -> Generator[Step, None, dict[exchange.Key, Course]]:
    """Plays the frames, and returns the courses of those that change. It leaves the scene at another frame."""
    courses: dict[exchange.Key, Course] = {}
    owners, rested = {name for name in selected if _may_change(bpy.data.objects[name])}, time.monotonic()
    for number, frame in enumerate(frames if owners else ()):
        scene.frame_set(frame)
        _note_frame(courses, owners, frame)
        if time.monotonic() > rested + BUSY:
            yield "looking for motion", number / len(frames)
            rested = time.monotonic()
    for course in courses.values():
        course.blinks = any(0 < len(shown) < len(frames) for shown in course.shown.values())
    return {key: course for key, course in courses.items() if course.moves or course.blinks}

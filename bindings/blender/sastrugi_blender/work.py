"""One press of the button, as steps that are each short enough for Blender to stay alive between them."""

import contextlib
import json
import tempfile
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import bpy

from . import controls, exchange, motion, riding
from .program import Run, SastrugiError, Step

UNATTACHED = {"wind", "snowflake"}  # what these make lies on nothing
Owners = dict[str, set[str]]


@contextlib.contextmanager
def _keeping_frame(scene: Any) -> Iterator[None]:
    frame = scene.frame_current
    try:
        yield
    finally:
        scene.frame_set(frame)


def _hand_over(
    scene: Any, selected: set[str], moving: set[str], frames: range, folder: Path
) -> Generator[Step, None, tuple[list[str], Owners]]:
    """Returns the inputs, and the owners of the names in them. Those that are `moving` are sent for every frame."""
    inputs, owners = list[str](), Owners()
    with _keeping_frame(scene):
        if still := exchange.with_faces(selected - moving):
            owners |= exchange.export(still, folder / "still.glb")
            inputs.append("still.glb")
        for number, frame in enumerate(frames if moving else ()):
            scene.frame_set(frame)
            if not exchange.with_faces(moving):
                raise SastrugiError(f"What moves has no faces in frame {frame}; shorten the scene's range")
            owners |= exchange.export(moving, folder / f"moving{number + 1:05}.glb")
            yield "exporting", number / len(frames)
    if not inputs and not moving:
        raise SastrugiError("The selection has no faces; select the objects that the weather should act on")
    return inputs + (["moving#####.glb"] if moving else []), owners


def _timing(scene: Any, effect: str, options: list[str], frames: range) -> list[str]:
    fps = scene.render.fps / scene.render.fps_base
    if controls.catalogue.effects[effect]["kind"] != "brief":
        return [f"--frames={len(frames)}"] if scene.sastrugi.animate else []
    spans = scene.sastrugi.animate and not any(option.startswith(("--duration=", "--playback=")) for option in options)
    return [f"--fps={fps}", *([f"--duration={(len(frames) - 1) / fps}", "--playback=1"] if spans else [])]


def _key_visibility(item: Any, course: motion.Course | None, frames: range, turn: range) -> None:
    """Shows it in its `turn` of the frames, and while what carries it is shown. Beyond the frames, the ends hold."""
    for is_render, path in enumerate(("hide_viewport", "hide_render")):
        carried = course.shown[bool(is_render)] if course and course.blinks else frames
        last = None
        for frame in range(max(turn.start - 1, frames.start), min(turn.stop + 1, frames.stop)):
            if (hidden := frame not in turn or frame not in carried) != last:
                setattr(item, path, last := hidden)
                item.keyframe_insert(path, frame=frame)


def _take_back(
    scene: Any, effect: str, files: list[Path], doubles: set[str], harness: riding.Harness | None
) -> Generator[Step, None, None]:
    """`doubles` names objects that play in Blender already. If it is stopped, it leaves nothing."""
    collection = bpy.data.collections.new(f"Sastrugi {effect}")
    scene.collection.children.link(collection)
    name, images = collection.name, dict[int, str]()
    first = scene.frame_start + (controls.catalogue.effects[effect]["kind"] == "brief")  # a frame has passed by then
    frames = range(scene.frame_start, max(scene.frame_end + 1, first + len(files)))
    try:
        for number, file in enumerate(files):
            earlier = set(bpy.data.collections[name].objects)
            items = exchange.load(file, bpy.data.collections[name], images)
            riders = dict((yield from harness.attach(items))) if harness else {}
            start = first + number if number else frames.start
            turn = range(start, first + number + 1 if number + 1 < len(files) else frames.stop)
            for item in set(bpy.data.collections[name].objects) - earlier:
                if item.type == "MESH" and item.get(exchange.NAME) in doubles:
                    bpy.data.objects.remove(item)
                elif exchange.NAME in item and (len(files) > 1 or (item in riders and riders[item].blinks)):
                    _key_visibility(item, riders.get(item), frames, turn)
            yield "importing", (number + 1) / len(files)
        if not any(item.type == "MESH" for item in bpy.data.collections[name].objects):
            raise SastrugiError("The effect added no surface; particles and volumes come only through the command")
    except BaseException:
        if collection := bpy.data.collections.get(name):
            bpy.data.batch_remove([*collection.objects, collection])
        raise
    scene.frame_set(scene.frame_current)


def _hide_replaced(replaced: set[str], owners: Owners, blinking: set[str], posed: set[str]) -> Iterator[str]:
    """Hides an object only if the result stands for all of it, and yields what the user should know."""
    for owner in sorted({owner for name in replaced for owner in owners.get(name, ())}):
        if any(owner in owners[name] for name in owners.keys() - replaced):
            yield f"{owner}: only some of its instances were replaced, so it stays visible; make them real first"
        elif item := bpy.data.objects.get(owner):
            riding.hide(item)
            if owner in blinking:
                riding.outvote_keys(item)
            if owner in posed:
                yield f"{owner}: is hidden, and its copy holds the last pose; turn on Animate to keep it moving"


def apply(scene: Any) -> Generator[Step, None, list[str]]:
    """Returns the program's warnings. Closing it cancels the work."""
    effect, selected = scene.sastrugi.effect, {item.name for item in bpy.context.selected_objects}
    kind = controls.catalogue.effects[effect]["kind"]
    frames, options = range(scene.frame_start, scene.frame_end + 1), list(controls.options(scene, effect))
    output = "result#####.glb" if scene.sastrugi.animate and kind != "instant" else "result.glb"
    options += [*(_timing(scene, effect, options, frames) if kind != "instant" else []), "--added-only", "-o", output]
    with _keeping_frame(scene):
        courses = yield from motion.survey(scene, selected, range(0) if effect in UNATTACHED else frames)
    moving = {owner for (owner, _), course in courses.items() if kind == "brief" and course.is_restless(frames)}
    surfaces = exchange.snapshot(selected) if courses and kind != "brief" else []
    with tempfile.TemporaryDirectory(prefix="sastrugi-") as name:
        folder = Path(name)
        inputs, owners = yield from _hand_over(scene, selected, moving, frames, folder)
        command = [controls.catalogue.program, effect, *inputs, *options, "--report", "report.json"]
        with contextlib.closing(Run(command, folder)) as run:
            while run.is_running():
                yield run.activity, run.fraction
        report = json.loads((folder / "report.json").read_text(encoding="utf-8"))
        plays = "#" in output and not any(option.startswith("--path=") for option in options)
        doubles = {name for name in owners if plays and owners[name] <= moving}
        files = [folder / path for path in report["outputs"]]
        replaced = set(report["replaced"]) - doubles
        harness = riding.Harness(surfaces, courses, replaced) if surfaces else None
        yield from _take_back(scene, effect, files, doubles, harness)
    blinking = {owner for (owner, _), course in courses.items() if course.blinks}
    warnings = [*report["warnings"], *sorted(harness.warnings if harness else ())]
    return [*warnings, *_hide_replaced(replaced, owners, blinking, moving)]

"""The buttons."""

import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import bpy

from . import controls, work
from .program import SastrugiError, Step

TICK = 0.05  # s


@dataclass
class Status:
    steps: Generator[Step, None, list[str]] | None = None
    activity: str = ""
    fraction: float = 0


status = Status()


def stop(*_: object) -> None:
    steps, status.steps = status.steps, None
    if steps:
        steps.close()


abandon = bpy.app.handlers.persistent(stop)


class Apply(bpy.types.Operator):
    """Let the effect act on the selected objects"""

    bl_idname = "sastrugi.apply"
    bl_label = "Apply Weather"
    bl_options = {"UNDO"}  # noqa: RUF012 (Blender wants a set)

    @classmethod
    def poll(cls, context: Any) -> bool:
        ready = controls.catalogue.effects and not status.steps
        return bool(ready and context.mode == "OBJECT" and context.selected_objects)

    def advance(self) -> set[str] | None:
        """Takes a step. Returns the operator's result once there is one."""
        if not status.steps:
            return {"CANCELLED"}
        steps, status.steps = status.steps, None
        try:
            status.activity, status.fraction = next(steps)
        except StopIteration as end:
            for warning in end.value:
                self.report({"WARNING"}, warning)
            return {"FINISHED"}
        except (SastrugiError, OSError, RuntimeError, ReferenceError) as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        status.steps = steps
        return None

    def execute(self, context: Any) -> set[str]:
        """Scripts wait for the result."""
        status.steps = work.apply(context.scene)
        while not (result := self.advance()):
            time.sleep(TICK / 10)
        return result

    def invoke(self, context: Any, _event: Any) -> set[str]:
        status.steps = work.apply(context.scene)
        if result := self.advance():  # the first step takes the selection as it is now
            return result
        self.timer = context.window_manager.event_timer_add(TICK, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        if event.type == "ESC":
            stop()
        elif event.type != "TIMER" or (status.steps and context.mode != "OBJECT"):  # the importer would end an edit
            return {"PASS_THROUGH"}
        result = self.advance()
        for area in context.screen.areas:
            area.tag_redraw()
        if result:
            context.window_manager.event_timer_remove(self.timer)
        return result or {"PASS_THROUGH"}


class Cancel(bpy.types.Operator):
    """Stop the effect, and leave the scene as it was"""

    bl_idname = "sastrugi.cancel"
    bl_label = "Cancel"

    def execute(self, _context: Any) -> set[str]:
        stop()
        return {"FINISHED"}


class Override(bpy.types.Operator):
    """Choose a value of your own, or give the choice back to the effect"""

    bl_idname = "sastrugi.override"
    bl_label = "Override"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012 (Blender wants a set)
    __annotations__ = {"parameter": bpy.props.StringProperty()}

    def execute(self, context: Any) -> set[str]:
        values = controls.values_of(context.scene, context.scene.sastrugi.effect)
        if values.is_property_set(self.parameter):
            values.property_unset(self.parameter)
        else:
            setattr(values, self.parameter, getattr(values, self.parameter))
        return {"FINISHED"}

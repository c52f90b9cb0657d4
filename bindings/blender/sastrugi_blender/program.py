"""The `sastrugi` program, as a process that is polled and never waited for."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

Step = tuple[str, float]  # the activity, and how far it has got


class SastrugiError(Exception):
    """Has a message for the user."""


def find(chosen: str) -> str:
    found = shutil.which(chosen or os.environ.get("SASTRUGI_COMMAND") or "sastrugi")
    if not found:
        raise SastrugiError("The sastrugi program was not found; install it, or give its path in the preferences")
    return str(Path(found).absolute())


def list_effects(program: str) -> dict[str, Any]:
    """Those that act on scenes, by name."""
    try:
        listed = json.loads(subprocess.run([program, "list", "--json"], capture_output=True, timeout=20).stdout)
        return {effect["name"]: effect for effect in listed["effects"] if effect["kind"] != "photo"}
    except (OSError, ValueError, KeyError, subprocess.TimeoutExpired) as error:
        raise SastrugiError(f"{program} does not list Sastrugi's effects; check its path in the preferences") from error


class Run:
    """Its messages go to a file, so that no pipe can fill while Blender is busy."""

    def __init__(self, command: list[str], folder: Path) -> None:
        log = folder / "progress.jsonl"
        with log.open("wb") as stream:
            self._process = subprocess.Popen(
                [*command, "--progress", "json"], cwd=folder, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream
            )
        self._log, self._unread = log.open("rb"), b""
        self.activity, self.fraction, self._error = "starting", 0.0, ""

    def is_running(self) -> bool:
        """Raises if it has failed."""
        code = self._process.poll()
        *lines, self._unread = (self._unread + self._log.read()).split(b"\n")
        for line in lines:
            event: Any = json.loads(line) if line.startswith(b"{") else {"event": "error", "message": repr(line)}
            if event["event"] == "progress":
                self.activity, self.fraction = event["activity"], event["fraction"]
            elif event["event"] == "error":
                self._error = event["message"]
        if code:
            raise SastrugiError(self._error or f"sastrugi ended with the code {code}")
        return code is None

    def close(self) -> None:
        """Its folder is thrown away, so it need not tidy up."""
        self._process.kill()
        self._process.wait()
        self._log.close()

"""Checks that every #include keeps to the layers of docs/architecture.md.

python3 scripts/check_layers.py ROOT
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may include itself and the rows above it.
ROWS = [
    ["src/base"],
    ["src/compute"],
    ["src/geometry"],
    ["src/numerics", "src/formats"],
    ["src/materials", "src/scenes"],
    ["src/solvers", "src/meshing"],
    ["src/world"],
    ["src/effects", "src/render", "src/export"],
    ["src/run"],
    ["src/api"],
]
ROW_OF = {folder: row for row, folders in enumerate(ROWS) for folder in folders}
PUBLIC = "include/sastrugi"
CLIENTS = ("apps", "bindings")
HOST = "apps/host"
SYSTEM_FILES = ("src/base/system.c", "src/base/child.c", "apps/host/host.c")
SYSTEM_HEADER = re.compile(
    r"#\s*include\s*<(sys/.*|dirent|dlfcn|fcntl|ftw|poll|pthread|signal|spawn|unistd|windows)\.h>"
)
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')


def folder_of(file: Path) -> str:
    return "/".join(file.parts[:-1][:2])


def family_of(file: Path) -> str | None:
    """Files directly in src/effects are common to every family, and belong to none."""
    return file.parts[2] if folder_of(file) == "src/effects" and len(file.parts) > 3 else None


def objection(file: Path, header: Path) -> str | None:
    """Why `file` may not include `header`. Both are relative to the root."""
    user, used = folder_of(file), folder_of(header)
    if family_of(header) not in (None, family_of(file)) and user == "src/effects":
        return "an effect never includes another family; move what they share into a solver or material"
    if user == used or (file.parts[0] == "apps" and used == HOST) or (user, used) == ("apps/mpi", "apps/cli"):
        return None
    if file.parts[0] in CLIENTS or user == PUBLIC:
        return None if used == PUBLIC else f"{user} may use only {PUBLIC}"
    if used == PUBLIC:
        return None if user == "src/api" else f"only src/api implements {PUBLIC}"
    if ROW_OF.get(used, len(ROWS)) >= ROW_OF[user]:
        return f"{user} may not use {used}, which is not in a layer above it"
    return None


def includes(root: Path, file: Path) -> Iterator[tuple[int, Path]]:
    """The line and path of each of the project's own headers that a file includes."""
    for number, line in enumerate((root / file).read_text(encoding="utf-8").splitlines(), 1):
        if match := INCLUDE.match(line):
            places = [Path(os.path.normpath(base / match[1])) for base in (file.parent, Path("src"), Path("include"))]
            if header := next((place for place in places if (root / place).is_file()), None):
                yield number, header


def violations(root: Path) -> Iterator[str]:
    for top in ("src", "include", *CLIENTS):
        for path in sorted((root / top).rglob("*")):
            file = path.relative_to(root)
            if file.suffix not in (".c", ".h", ".cpp", ".cl") or "node_modules" in file.parts:
                continue
            if top not in CLIENTS and folder_of(file) not in (*ROW_OF, PUBLIC):
                yield f"{file}: {folder_of(file)} is in no layer; add it to scripts/check_layers.py"
                continue
            if file.as_posix() not in SYSTEM_FILES and (match := SYSTEM_HEADER.search(path.read_text("utf-8"))):
                yield f"{file}: includes {match[1]}.h, but system calls belong in {', '.join(SYSTEM_FILES)}"
            for number, header in includes(root, file):
                if reason := objection(file, header):
                    yield f"{file}:{number}: includes {header}, but {reason}"


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(sys.argv[1]))) or None)

"""Readers that share no code with Sastrugi."""

import base64
import json
import struct
import subprocess
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import trimesh


def validator_errors(*paths):
    """The Khronos validator's errors for each file, as sets of (code, place)."""
    command = ["node", Path(__file__).with_name("validate.js"), *paths]
    findings = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return [{(m["code"], m.get("pointer")) for m in findings[str(path)] if m["severity"] == 0} for path in paths]


class Gltf:
    """A glTF or GLB file's JSON, and the bytes that it refers to."""

    def __init__(self, path):
        self.folder, content, binary = Path(path).parent, Path(path).read_bytes(), b""
        if content.startswith(b"glTF"):
            (length,) = struct.unpack_from("<I", content, 12)
            content, binary = content[20 : 20 + length], content[28 + length :]
        self.json = json.loads(content)
        self.buffers = [self.fetch(b["uri"]) if "uri" in b else binary for b in self.json["buffers"]]

    def fetch(self, uri):
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        return (self.folder / unquote(uri)).read_bytes()

    def view(self, index):
        view = self.json["bufferViews"][index]
        start = view.get("byteOffset", 0)
        return self.buffers[view["buffer"]][start : start + view["byteLength"]]

    def image(self, index):
        image = self.json["images"][index]
        return self.fetch(image["uri"]) if "uri" in image else self.view(image["bufferView"])

    def roots(self):
        return [self.json["nodes"][i] for i in self.json["scenes"][self.json.get("scene", 0)]["nodes"]]


def load_mesh(path):
    """Every triangle of a file in one mesh, with its vertices as the file indexes them."""
    return trimesh.load_scene(path, process=False).to_mesh()


def load_blanket(path):
    """The opaque snow of a glTF file, in the file's frame."""
    scene = trimesh.load_scene(path, process=False)
    transform, name = scene.graph["sastrugi_snow"]
    return scene.geometry[name].copy().apply_transform(transform)


def volumes_of_pieces(mesh):
    """Those of its connected parts, in rising order."""
    labels, edges = np.arange(len(mesh.vertices)), mesh.edges
    while np.any(labels[edges[:, 0]] != labels[edges[:, 1]]):
        np.minimum.at(labels, edges[:, 0], labels[edges[:, 1]])
        labels = labels[labels]
    return np.sort(np.bincount(labels[mesh.faces[:, 0]], np.linalg.det(mesh.triangles) / 6))

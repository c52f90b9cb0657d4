"""Binds each vertex of a mesh to a triangle of an object that bends, by geometry nodes that need no add-on.

Blender's Surface Deform would refuse an object with doubled vertices, or with three faces at an edge.
"""

from typing import Any

import bpy
import numpy as np

from .exchange import Array, Surface, transformed, unit

CORNERS = [f"sastrugi_corner_{k}" for k in range(3)]  # the triangle's vertices
WEIGHTS = "sastrugi_weights"  # of those, which give the foot
OFFSET = "sastrugi_offset"  # from the foot: along the first side, across it, and along the normal


class _Graph:
    """Of the sockets that share a name, old Blenders enable the one for the node's type."""

    def __init__(self, name: str) -> None:
        self.tree = tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
        for side in ("INPUT", "OUTPUT"):
            if hasattr(tree, "interface"):
                tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
            else:
                getattr(tree, f"{side.lower()}s").new("NodeSocketGeometry", "Geometry")

    def add(self, kind: str, *values: Any, output: str = "", **settings: str) -> Any:
        """Gives a new node the values or sockets in order, and returns one of its outputs."""
        node, number = self.tree.nodes.new(kind), len(self.tree.nodes)
        node.location = (200 * (number // 6), -260 * (number % 6))
        for name, setting in settings.items():
            setattr(node, name, setting)
        for socket, value in zip((socket for socket in node.inputs if socket.enabled), values, strict=False):
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, socket)
            else:
                socket.default_value = value
        return next((socket for socket in node.outputs if socket.enabled and output in ("", socket.name)), None)

    def vector(self, operation: str, *values: Any) -> Any:
        return self.add("ShaderNodeVectorMath", *values, operation=operation)

    def attribute(self, name: str, kind: str) -> Any:
        return self.add("GeometryNodeInputNamedAttribute", name, data_type=kind)

    def combine(self, total: Any, vectors: Any, factors: Any) -> Any:
        """Adds each of three vectors, times a component of `factors`."""
        parts = self.add("ShaderNodeSeparateXYZ", factors).node.outputs
        for vector, part in zip(vectors, parts, strict=True):
            total = self.vector("MULTIPLY_ADD", vector, part, total)
        return total


def make_nodes(target: Any, surface: Surface, matrix: Array) -> Any:
    """`matrix` leads from the target's own space to that of the meshes which will be bound."""
    graph = _Graph(f"Sastrugi on {surface.name}")
    bound, shape = graph.add("NodeGroupInput"), graph.add("GeometryNodeObjectInfo", target, output="Geometry")
    *axes, origin = matrix[:3].T.tolist()
    position = graph.combine(origin, axes, graph.add("GeometryNodeInputPosition"))
    corners = [
        graph.add("GeometryNodeSampleIndex", shape, position, graph.attribute(name, "INT"), data_type="FLOAT_VECTOR")
        for name in CORNERS
    ]
    first, second = (graph.vector("SUBTRACT", corner, corners[0]) for corner in corners[1:])
    along = graph.vector("NORMALIZE", first)
    normal = graph.vector("NORMALIZE", graph.vector("CROSS_PRODUCT", first, second))
    foot = graph.combine((0, 0, 0), corners, graph.attribute(WEIGHTS, "FLOAT_VECTOR"))
    frame = (along, graph.vector("CROSS_PRODUCT", normal, along), normal)
    place = graph.combine(foot, frame, graph.attribute(OFFSET, "FLOAT_VECTOR"))
    count = graph.add("GeometryNodeAttributeDomainSize", shape)
    is_intact = graph.add("FunctionNodeCompare", count, len(surface.points), data_type="INT", operation="EQUAL")
    graph.add("NodeGroupOutput", graph.add("GeometryNodeSetPosition", bound, is_intact, place))
    return graph.tree


def bind(item: Any, points: Array, feet: Array, surface: Surface, triangles: Array, matrix: Array, nodes: Any) -> None:
    """Each of the item's `points` has a foot on one of the surface's `triangles`. Both are in the item's space."""
    indices = surface.triangles[triangles]
    corners = transformed(matrix, surface.points)[indices]
    first, second, arm = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0], feet - corners[:, 0]
    normal = np.cross(first, second)
    dual = normal / np.maximum((normal**2).sum(axis=1, keepdims=True), 1e-60)
    u, v = (np.cross(arm, second) * dual).sum(axis=1), (np.cross(first, arm) * dual).sum(axis=1)
    weights = np.stack([1 - u - v, u, v], axis=1)
    along, normal = unit(first), unit(normal)
    frames = np.stack([along, np.cross(normal, along), normal], axis=1)
    offsets = np.einsum("nij,nj->ni", frames, points - np.einsum("nk,nkj->nj", weights, corners))
    for name, column in zip(CORNERS, indices.T, strict=True):
        item.data.attributes.new(name, "INT", "POINT").data.foreach_set("value", column.astype(np.int32))
    for name, vectors in ((WEIGHTS, weights), (OFFSET, offsets)):
        values = vectors.astype(np.float32).ravel()
        item.data.attributes.new(name, "FLOAT_VECTOR", "POINT").data.foreach_set("vector", values)
    item.modifiers.new("Sastrugi", "NODES").node_group = nodes

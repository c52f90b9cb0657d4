"""Small stand-ins for the user's files that the manual names, with the names and places that its commands rely on."""

import base64
import json
import shutil
import subprocess
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np
import trimesh
from conftest import PROGRAM, ROOT
from PIL import Image

EAST, NORTH, CELLS, CELL, CRS = 177835, 376900, 40, 50, "EPSG:31287"  # every map's middle, size and system
X, Y = np.meshgrid(*[(np.arange(CELLS) - (CELLS - 1) / 2) * CELL * sign for sign in (1, -1)])
VALLEY = 1890 + 0.55 * Y + 3e-4 * X**2


def tool(*arguments):
    subprocess.run([str(word) for word in arguments], check=True, stdin=subprocess.DEVNULL, timeout=300)


def box(size, base=(0, 0, 0)):
    """Y is up, and `base` is the middle of the underside."""
    return trimesh.creation.box(size).apply_translation(np.add(base, (0, size[1] / 2, 0)))


def vessel(size):
    mesh = box(size)
    mesh.update_faces(mesh.face_normals[:, 1] < 0.5)
    return mesh


def ball(radius, centre):
    return trimesh.creation.icosphere(2, radius).apply_translation(centre)


def house(x=0):
    gable = np.vstack([box((4.6, 0.1, 3.6), (x, 2.5, 0)).vertices, [(x - 2.3, 3.8, 0), (x + 2.3, 3.8, 0)]])
    faces = [(0, 4, 5), (0, 5, 1), (1, 5, 9), (1, 9, 8), (4, 0, 8), (4, 8, 9), (0, 1, 8), (5, 4, 9)]
    return {f"Walls{x}": box((4, 2.5, 3), (x, 0, 0)), f"Roof{x}": trimesh.Trimesh(gable, faces)}


def scene(parts):
    result = trimesh.Scene()
    for name, mesh in parts.items():
        result.add_geometry(mesh, node_name=name, geom_name=name)
    return result


def model(**parts):
    def write(path):
        if path.suffix == ".gltf":
            path.write_bytes(scene(parts).export(file_type="gltf", embed_buffers=True)["model.gltf"])
        else:
            scene(parts).export(path)

    return write


def walker(path):
    """Two feet that step in turn, on the spot."""
    feet = {name: box((0.12, 0.5, 0.28), (x, 0, 0)) for name, x in (("Left", 0.12), ("Right", -0.12))}
    tree = json.loads(scene(feet).export(file_type="gltf", embed_buffers=True)["model.gltf"])
    step = np.array([(0, 0, 0.25), (0, 0, 0), (0, 0, -0.25), (0, 0.25, 0)])
    tracks = [np.linspace(0, 1, 5), step[[0, 1, 2, 3, 0]], step[[2, 3, 0, 1, 2]]]
    times = len(tree["accessors"])
    for track in tracks:
        content = track.astype("<f4").tobytes()
        shape = {"type": "VEC3"} if track.ndim == 2 else {"type": "SCALAR", "min": [0], "max": [1]}
        tree["accessors"].append({"bufferView": len(tree["bufferViews"]), "componentType": 5126, "count": 5, **shape})
        tree["bufferViews"].append({"buffer": len(tree["buffers"]), "byteLength": len(content)})
        uri = "data:application/octet-stream;base64," + base64.b64encode(content).decode()
        tree["buffers"].append({"uri": uri, "byteLength": len(content)})
    nodes = [i for i, node in enumerate(tree["nodes"]) if "mesh" in node]
    channels = [{"sampler": i, "target": {"node": node, "path": "translation"}} for i, node in enumerate(nodes)]
    tree["animations"] = [{"channels": channels, "samplers": [{"input": times, "output": times + i} for i in (1, 2)]}]
    chunk = json.dumps(tree).encode()
    chunk += b" " * (-len(chunk) % 4)
    path.write_bytes(b"glTF" + np.array([2, 20 + len(chunk), len(chunk)], "<u4").tobytes() + b"JSON" + chunk)


def rocks(path):
    """An ASCII FBX of a cliff that is 12 m high, with a ledge at 10.5 m."""
    mesh = box((10, 12, 2), (-2, 0, -1)) + box((10, 10.5, 2.2), (-2, 0, 1))
    corners = np.column_stack([mesh.faces[:, :2], ~mesh.faces[:, 2]])
    arrays = "".join(
        f"{name}: *{values.size} {{\na: {','.join(map(str, values.ravel().tolist()))}\n}}\n"
        for name, values in (("Vertices", mesh.vertices), ("PolygonVertexIndex", corners))
    )
    path.write_text(
        "; FBX 7.4.0 project file\nFBXHeaderExtension: {\nFBXVersion: 7400\n}\n"
        f'Objects: {{\nGeometry: 1, "Geometry::Rocks", "Mesh" {{\n{arrays}}}\n'
        'Model: 2, "Model::Rocks", "Mesh" {\n}\n}\nConnections: {\nC: "OO",2,0\nC: "OO",1,2\n}\n'
    )


def raster(values, *options):
    def write(path):
        half = CELLS * CELL / 2
        header = f"ncols {CELLS}\nnrows {CELLS}\nxllcorner {EAST - half}\nyllcorner {NORTH - half}\ncellsize {CELL}"
        with NamedTemporaryFile(suffix=".asc") as grid:
            np.savetxt(grid.name, values, fmt="%.1f", header=header, comments="")
            tool("gdal_translate", "-q", "-a_srs", CRS, *options, grid.name, path)

    return write


def outline(path):
    """A patch high in the valley."""
    ring = [(EAST + x, NORTH + y) for x, y in ((-150, 500), (150, 500), (150, 800), (-150, 800), (-150, 500))]
    tool("ogr2ogr", "-a_srs", CRS, path, json.dumps({"type": "Polygon", "coordinates": [ring]}))


def picture(values):
    return lambda path: Image.fromarray(values).save(path)


def snowy_photograph(path, seed=0):
    pixels = np.tile(np.linspace(40, 140, 96, dtype=np.uint8)[:, None], (64, 1, 3))
    for row, column in np.random.default_rng(seed).integers(0, (62, 94), (30, 2)):
        pixels[row : row + 2, column : column + 2] = 240
    Image.fromarray(pixels).save(path)


def frames(path):
    path.mkdir(exist_ok=True)
    for i in range(24):
        snowy_photograph(path / f"{i:04}.png", i)


def video(path):
    frames(folder := path.with_suffix(".frames"))
    tool("ffmpeg", "-v", "error", "-i", folder / "%04d.png", "-pix_fmt", "yuv420p", path)


def text(content):
    return lambda path: path.write_text(content)


def storm(header, row):
    """Three days of snow in hourly rows; `hour` counts from 1 to 24."""
    times = [datetime(2024, 3, 13) + timedelta(hours=i) for i in range(72)]
    return text(header + "".join(row.format(t=time, hour=time.hour + 1) + "\n" for time in times))


def state(*arguments):
    return partial(tool, PROGRAM, *arguments, "--quality", "draft", "--quiet", "-o")


STREET = model(**house(), **house(6), Road=box((16, 0.1, 10), (3, -0.1, 0)))
CAR = model(
    Body=box((1.7, 0.9, 4), (0, 0.3, 0)),
    Bonnet=box((1.5, 0.02, 1), (0, 1.2, 1.4)),
    Windscreen=box((1.5, 0.45, 0.02), (0, 1.2, 0.8)),
    **{f"Wheel{x}{z}": box((0.2, 0.6, 0.6), (0.8 * x, 0, 1.3 * z)) for x in (-1, 1) for z in (-1, 1)},
)
SHIP = model(Hull=box((20, 4, 5), (0, -1, 0)), Mast=box((0.3, 6, 0.3), (0, 3, 0)))
ROUTE = text("time,x,y,z\n0,0,0,0\n2,0,0,2\n")
SPOT = picture(np.uint8(255) * (np.hypot(X, Y - 400) < 450))
EPW_HEADER = (
    "LOCATION,Denver,CO,USA,TMY3,725650,39.83,-104.65,-7.0,1650.0\nDESIGN CONDITIONS,0\nTYPICAL/EXTREME PERIODS,0\n"
    "GROUND TEMPERATURES,0\nHOLIDAYS/DAYLIGHT SAVINGS,No,0,0,0\nCOMMENTS 1,\nCOMMENTS 2,\n"
    "DATA PERIODS,1,1,Data,Wednesday,3/13,3/15\n"
)

MAKERS = {
    "inn.glb": model(**house()),
    "house.glb": model(**house()),
    "street.glb": STREET,
    "town.glb": STREET,
    "village.glb": model(**house(), **house(6)),
    "village.obj": model(**house(), **house(6)),
    "statue.glb": model(Base=box((0.6, 0.4, 0.6)), Statue=box((0.3, 0.8, 0.3), (0, 0.4, 0)) + ball(0.2, (0, 1.3, 0))),
    "swan.glb": model(Swan=ball(1, (0, 1, 0))),
    "mitten.glb": model(Mitten=box((0.1, 0.03, 0.2))),
    "pane.glb": model(Glass=box((0.3, 0.3, 0.004))),
    "car.glb": CAR,
    "car.obj": CAR,
    "ship.glb": SHIP,
    "ship.gltf": SHIP,
    "pier.obj": model(Pier=box((3, 6, 3), (0, -3, 0))),
    "cliff.glb": model(Cliff=box((6, 5.9, 3), (0, 0, -2)), Foot=box((6, 0.2, 6), (0, -0.2, -0.5))),
    "mountain.obj": model(Mountain=trimesh.creation.cone(3, 1).apply_transform(np.eye(4)[[1, 2, 0, 3]])),
    "bowl.obj": model(Bowl=vessel((0.5, 0.2, 0.5))),
    "bucket.obj": model(Bucket=vessel((0.3, 0.3, 0.3))),
    "tank.obj": model(Tank=vessel((0.6, 0.3, 0.3))),
    "water.obj": model(Water=box((0.3, 0.2, 0.3))),
    "tub.glb": model(tub=vessel((0.8, 0.4, 0.5)), duck=ball(0.08, (0, 0.3, 0))),
    "yard.glb": model(Yard=vessel((2, 0.3, 2)), Crate=box((0.3, 0.3, 0.3), (0.5, 0.3, -0.5))),
    "pit.obj": model(Pit=box((2, 0.1, 2))),
    "ball.obj": model(Ball=ball(0.1, (0.5, 0.45, 0.5))),
    "walker.glb": walker,
    "rocks.fbx": rocks,
    "dem.tif": raster(VALLEY),
    "dem.asc": raster(VALLEY),
    "lake.tif": raster(1190 + 2e-4 * (X**2 + Y**2)),
    "thickness.tif": raster(30.0 * (np.hypot(X, Y - 400) < 450)),
    "photo.tif": raster(VALLEY / 12, "-ot", "Byte", "-b", "1", "-b", "1", "-b", "1"),
    "alps.png": picture((VALLEY * 20).astype(np.uint16)),
    "area.shp": outline,
    "piste.shp": outline,
    "bowl.png": SPOT,
    "heart.png": SPOT,
    "street.jpg": snowy_photograph,
    "frames/": frames,
    "walk.mp4": video,
    "route.csv": ROUTE,
    "drive.csv": ROUTE,
    "spray.csv": text("x,y,z,radius\n0,0,0,0.05\n0.3,0.1,0.4,0.04\n0.1,0.5,0.2,0.06\n"),
    "history.csv": text("year,warming\n0,0\n100,1\n"),
    "station.csv": storm("time,temp_C,precip_mm,wind (m/s),wind_from\n", "{t:%Y-%m-%dT%H:%M},-4,0.4,3,270"),
    "met_CdP_0506.txt": storm("", "{t:%Y %m %d %H} 0 280 1e-4 0 269 90 2 87000"),
    "denver.epw": storm(
        EPW_HEADER,
        "{t:%Y,%m,%d},{hour},0,?,-4,-6,85,83000,0,0,270,0,0,0,0,0,0,0,270,3,10,10,5,500,9,999999999,5,0.1,0,0,0.6,0.4,1",
    ),
    "cube.sastrugi": state("freeze"),
    "snowy-cabin.sastrugi": state("snow"),
    "examples/": partial(shutil.copytree, ROOT / "examples"),
}


def provide(folder: Path, word: str) -> None:
    """Makes the files that a word of a command names, unless they are there already."""
    for part in word.split(","):
        name = "".join(part.partition("/")[:2])
        if name in MAKERS and not (folder / name).exists():
            MAKERS[name](folder / name)

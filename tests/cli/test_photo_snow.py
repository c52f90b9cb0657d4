"""Snow on photographs: its mask, its motion, maps, folders, videos and errors."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps


@pytest.fixture
def photo(sastrugi):
    pixels = np.random.default_rng(1).integers(0, 160, (120, 160, 3), dtype=np.uint8)
    pixels[20:23, 100:103] = 255
    Image.fromarray(pixels).save(sastrugi.folder / "photo.png")
    return pixels


def read(name):
    return np.asarray(Image.open(name).convert("RGB")).astype(float)


def linear(values):
    return np.where(values <= 10.3, values / 3294.6, ((values / 255 + 0.055) / 1.055) ** 2.4)


def metrics():
    return json.loads(Path("report.json").read_text("utf-8"))["stages"][0]["metrics"]


def test_the_mask_is_the_exact_blend_in_linear_light(sastrugi, photo):
    sastrugi(
        "photo-snow", "photo.png", "--rate", "8mm/h", "-o", "out.png", "--snow-mask", "m.png", "--report", "report.json"
    )
    snow, mask = np.array([metrics()[f"snow_{c}"] for c in ("red", "green", "blue")]), read("m.png") / 255
    assert 0.01 < mask.mean() < 0.7
    assert linear(read("out.png")) == pytest.approx(linear(photo) * (1 - mask) + snow * mask, abs=0.005)
    sastrugi("photo-snow", "photo.png", "--rate", "8mm/h", "--threads", "1", "-o", "again.png")
    assert Path("again.png").read_bytes() == Path("out.png").read_bytes()
    sastrugi("photo-snow", "photo.png", "--rate", "0", "-o", "none.png")
    assert (read("none.png") == photo).all()


@pytest.mark.usefixtures("photo")
@pytest.mark.parametrize("method", ["spectral", "particles"])
def test_snow_moves_down_and_with_the_wind(sastrugi, method):
    film = ("--fps", "100", "--duration", "0.02s", "--fov", "20", "--wind", "-1m/s", "--method", method)
    sastrugi("photo-snow", "photo.png", *film, "--snow-mask", "m##.png")
    first, second = (read(f"m0{k}.png")[..., 0] for k in (1, 2))
    assert second.mean() == pytest.approx(first.mean(), rel=0.1)  # few specks fit in so small a picture
    spectrum = np.fft.fft2(second - second.mean()) * np.fft.fft2(first - first.mean()).conj()
    match = np.fft.fftshift(np.fft.ifft2(spectrum).real)
    down, right = np.array(np.unravel_index(match.argmax(), match.shape)) - (60, 80)
    assert down > 0 > right


def test_maps_hide_flakes_and_lay_snow_on_the_ground(sastrugi, photo):
    rows = np.arange(120)[:, None] - 60 + np.zeros((1, 160))
    depth = np.where(rows > 4, 1500 * 145 / np.maximum(rows, 1), 0)  # level ground 1.5 m under the camera
    depth[:, :40] = 300  # and a wall just before it
    Image.fromarray(depth.astype(np.uint16)).save("depth.png")
    sastrugi(
        "photo-snow", "photo.png", "--depth-map", "depth.png", "--settled", "1", "-o", "out.png", "--snow-mask", "m.png"
    )
    assert not read("m.png")[:, :40].any()
    assert read("m.png")[:50, 40:].mean() > read("m.png")[100:, 40:].mean() > 0
    assert (read("out.png")[:, :38] == photo[:, :38]).all()
    assert read("out.png")[70:, 45:].mean() > 1.5 * photo.mean()


def test_a_lamp_lights_the_flakes_near_it_in_its_own_colour(sastrugi):
    night = np.zeros((120, 243, 3), np.uint8)
    night[56:64, 36:44] = (255, 170, 60)
    Image.fromarray(night).save("night.png")
    sastrugi("photo-snow", "night.png", "--rate", "20mm/h", "-o", "out.png", "--snow-mask", "m.png")
    light, mask = linear(read("out.png")), read("m.png") / 255
    near, far = (
        light[35:85, part].sum(axis=(0, 1)) / mask[35:85, part, 0].sum() for part in (slice(46, 70), slice(200, 243))
    )
    assert near[0] > 3 * far[0]
    assert near[0] > 2 * near[2]
    assert far[0] < 2 * far[2]


@pytest.mark.parametrize(("name", "codec"), [("in.mp4", "aac"), ("in.mkv", "pcm_s16le")])
def test_a_video_keeps_its_sound(sastrugi, name, codec):
    sources = ("-f", "lavfi", "-i", "color=s=64x48:r=10:d=0.5", "-f", "lavfi", "-i", "sine=f=440:r=8000:d=0.5")
    subprocess.run(["ffmpeg", "-v", "error", *sources, "-c:a", codec, name], check=True)
    sastrugi("photo-snow", name, "-o", "out.mp4")
    heard = subprocess.run(["ffmpeg", "-i", "out.mp4", "-f", "s16le", "-"], check=True, capture_output=True).stdout
    samples = np.frombuffer(heard, "<i2")
    assert len(samples) >= 4000
    assert np.abs(np.fft.rfft(samples, 8000)).argmax() == pytest.approx(440, abs=2)


@pytest.mark.usefixtures("photo")
def test_every_parameter_changes_the_picture(sastrugi):
    Image.fromarray(np.full((120, 160), 4000, np.uint16)).save("depth.png")
    Image.new("RGB", (160, 120), (128, 128, 255)).save("up.png")
    options = [(), ("--preset", "flurry"), ("--method", "spectral"), ("--rate", "72mm/h"), ("--temperature", "0")]
    options += [
        ("--temperature", "-40"),
        ("--wind", "30"),
        ("--brightness", "0"),
        ("--visibility", "1"),
        ("--visibility", "200"),
        ("--visibility", "200", "--far-depth", "20"),
        ("--fov", "2"),
    ]
    options += [("--fov", "140"), ("--shutter", "0.1"), ("--aperture", "0.1"), ("--pan", "50"), ("--seed", "1")]
    options += [("--depth-map", "depth.png"), ("--depth-map", "depth.png", "--depth-unit", "0.3mm")]
    options += [("--depth-map", "depth.png", "--settled", "1", "--tilt", "80"), ("--lamps", "3")]
    options += [("--normal-map", "up.png", "--settled", "0.5")]
    results = set()
    for given in options:
        sastrugi("photo-snow", "photo.png", *given, "-o", "out.png")
        results.add(Path("out.png").read_bytes())
    assert len(results) == len(options)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_phones_picture_is_turned_upright(sastrugi, photo, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    Image.fromarray(photo).save("phone.jpg", exif=exif, subsampling=0)
    sastrugi("photo-snow", "phone.jpg", "--rate", "0", "-o", "out.png")
    assert np.abs(read("out.png") - np.asarray(ImageOps.exif_transpose(Image.open("phone.jpg")))).mean() < 1


def test_a_table_gives_each_pictures_snow_and_dark_clutter_is_no_night(sastrugi, photo):
    Image.fromarray(photo // 3).save("wood.png")
    Image.new("RGB", (160, 120), (20, 20, 30)).save("night.png")
    sastrugi("photo-snow", "wood.png", "night.png", "-o", "light.csv")
    rows = np.genfromtxt("light.csv", delimiter=",", names=True)
    assert rows["snow_green"][0] > 0.6 > 0.2 > rows["snow_green"][1]


@pytest.mark.usefixtures("photo")
def test_a_shallow_depth_map_and_a_lossy_mask_get_warnings(sastrugi):
    Image.new("L", (160, 120), 200).save("depth.png")
    warnings = sastrugi("photo-snow", "photo.png", "--depth-map", "depth.png", "--snow-mask", "m.jpg").stderr
    assert "raise --depth-unit" in warnings
    assert "only PNG" in warnings


def test_folders_keep_their_names_and_videos_their_frames(sastrugi, photo):
    Path("set").mkdir()
    for name in ("a.png", "a.jpg"):
        Image.fromarray(photo).save(f"set/{name}")
    sastrugi("photo-snow", "set", "-o", "out/", "--snow-mask", "out/")
    assert sorted(p.name for p in Path("out").iterdir()) == ["a.jpg.mask.png", "a.jpg.png", "a.mask.png", "a.png"]
    assert (read("out/a.mask.png") != read("out/a.jpg.mask.png")).any()
    assert "never overwritten" in sastrugi("photo-snow", "set", "-o", "set/", code=2).stderr

    source = ("-f", "lavfi", "-i", "color=red:s=64x48:r=30:d=0.3")
    subprocess.run(["ffmpeg", "-v", "error", *source, "-pix_fmt", "yuv420p", "in.mp4"], check=True)
    sastrugi("photo-snow", "in.mp4", "-o", "out.mp4", "-o", "frame##.png", "--report", "report.json")
    assert metrics()["frames"] == 9
    assert read("frame09.png").mean(axis=(0, 1))[0] > 200


@pytest.mark.usefixtures("photo")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("missing", "-o", "out.png"), "no folder"),
        (("bad.mp4", "-o", "out.mp4"), "holds no video"),
        (("photo.png", "-o", "out.glb"), "are written as"),
        (("photo.png", "photo.png", "-o", "out.png"), "several pictures"),
        (("photo.png", "--settled", "1", "-o", "out.png"), "what faces up"),
    ],
)
def test_bad_input_is_named(sastrugi, arguments, message):
    Path("bad.mp4").write_text("not a video", "utf-8")
    assert message in sastrugi("photo-snow", *arguments, code=2).stderr
    assert not list(Path().glob("out.*"))

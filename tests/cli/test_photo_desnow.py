"""Removing snow from photographs: what each method gains and spares, whether it snows, masks, tables and errors."""

import csv
from pathlib import Path

import numpy as np
import pytest
from desnow_scores import filmed, read_all, write_all
from foreign_snow import flakes, psnr, screened, streaks
from PIL import Image
from test_photo_snow import linear, metrics, read


def dusk(height=126, width=158):
    """Hills under a sky, with a wire across them."""
    y, x = np.mgrid[:height, :width]
    hills = (y > 50 + 12 * np.sin(x / 17))[..., None]
    picture = np.where(hills, (60, 80, 30), (70, 100, 150)) + 12 * np.sin(x / 9 + y / 13)[..., None]
    picture[90] = (220, 200, 120)
    return picture.round().astype(np.uint8)


def save(pixels, name="snowy.png"):
    Image.fromarray(pixels).save(name, compress_level=1)
    return pixels


def table(name="found.csv"):
    return list(csv.DictReader(Path(name).read_text("utf-8").splitlines()))


@pytest.mark.parametrize("name", ["reed_boardwalk", "city_street_night"])
def test_real_photographs_gain_four_decibels_and_clean_ones_are_kept(sastrugi, data, name):
    rng, clean = np.random.default_rng(7), read(data(f"images/{name}.png"))
    write_all(
        "set", [clean.astype(np.uint8)] + [screened(clean, draw(rng, clean.shape[:2])) for draw in (flakes, streaks)]
    )
    sastrugi("photo-snow", "set/00.png", "-o", "set/03.png")
    sastrugi("photo-desnow", "set", "-o", "out/", "-o", "found.csv")
    before, after = ([psnr(picture, clean) for picture in read_all(folder)] for folder in ("set", "out"))
    assert after[0] > 40
    assert [(row["name"], row["snowing"]) for row in table()] == [(f"0{k}.png", "01"[k > 0]) for k in range(4)]
    gains = np.subtract(after, before)[1:]
    assert min(gains) >= 4


@pytest.mark.parametrize("method", ["learned", "guided", "chroma", "cues", "dictionary"])
def test_each_method_clears_one_picture_and_masks_what_it_took(sastrugi, method):
    clean = dusk()
    layer = flakes(np.random.default_rng(1), clean.shape[:2])
    snowy = save(screened(clean, layer))
    sastrugi("photo-desnow", "snowy.png", "--method", method, "-o", "out.png", "--snow-mask", "m.png")
    assert psnr(read("out.png"), clean) > psnr(snowy, clean) + 2
    assert read("m.png")[layer > 0.5].mean() > 10 * read("m.png")[layer == 0].mean()
    assert (linear(read("out.png")) < linear(1.0 * snowy)).any(axis=2)[read("m.png")[..., 0] > 0].all()
    sastrugi("photo-desnow", "snowy.png", "--method", method, "--threads", "1", "-o", "again.png")
    assert Path("again.png").read_bytes() == Path("out.png").read_bytes()


def test_a_clean_picture_is_left_alone_unless_that_is_asked(sastrugi):
    clean = save(dusk(), "clean.png")
    sastrugi("photo-desnow", "clean.png", "--method", "guided", "-o", "out.png", "--report", "report.json")
    assert metrics()["snowing_share"] == 0
    assert (read("out.png") == clean).all()
    sastrugi("photo-desnow", "clean.png", "--method", "guided", "--always", "-o", "out.png")
    assert (read("out.png") != clean).any()


def test_the_networks_windows_leave_no_seam(sastrugi):
    clean = dusk(96, 1000)
    snowy = save(screened(clean, streaks(np.random.default_rng(2), clean.shape[:2])))
    save(snowy[:, 320:720].copy(), "middle.png")
    sastrugi("photo-desnow", "snowy.png", "middle.png", "-o", "out/")
    assert (read("out/snowy.png") != snowy).any()
    assert np.abs(read("out/snowy.png")[:, 400:640] - read("out/middle.png")[:, 80:320]).max() <= 2


def test_large_flakes_need_their_size(sastrugi):
    clean = dusk(256, 256)
    save(screened(clean, np.kron(flakes(np.random.default_rng(3), (64, 64)), np.ones((4, 4)))))
    sastrugi("photo-desnow", "snowy.png", "--always", "-o", "small.png")
    sastrugi("photo-desnow", "snowy.png", "--always", "--flake-size", "48", "-o", "large.png")
    assert psnr(read("large.png"), clean) > psnr(read("small.png"), clean) + 1


@pytest.mark.parametrize("method", ["background", "streaks", "frequency"])
def test_a_video_says_when_and_how_it_snows_and_keeps_what_moves(sastrugi, method):
    rng = np.random.default_rng(4)
    clean = filmed(rng, dusk(190, 250), 14)
    for k, frame in enumerate(clean):
        frame[130:170, 20 + 9 * k : 70 + 9 * k] = 210  # a pale van
    snowy = clean[:6] + [screened(frame, streaks(rng, frame.shape[:2], lean=-0.5)) for frame in clean[6:]]
    write_all("in", snowy)
    run = ("photo-desnow", "in", "--sequence", "--method", method)
    sastrugi(*run, "-o", "out/", "-o", "found.csv", "--report", "report.json")
    says, out = [row["snowing"] for row in table()], read_all("out")
    assert (says[:6], says[9:]) == (["0"] * 6, ["1"] * 5)
    if method != "background":
        assert metrics()["streak_angle_deg"] == pytest.approx(np.degrees(-0.5), abs=5)
    assert (out[:6] == clean[:6]).all()
    assert psnr(out[9:], clean[9:]) > psnr(snowy[9:], clean[9:]) + 4
    assert out[11, 132:168, 121:167].mean() > 200
    sastrugi(*run, "--threads", "1", "-o", "again/")
    assert (read_all("again") == out).all()


@pytest.mark.parametrize("method", ["background", "streaks", "frequency"])
def test_a_moving_camera_is_no_snow(sastrugi, method):
    rng = np.random.default_rng(5)
    wall = np.kron(rng.integers(30, 220, (30, 50, 1)), np.ones((8, 4, 3))).astype(np.uint8)
    write_all("in", [wall[:128, 3 * k : 3 * k + 160].copy() for k in range(7)])
    sastrugi("photo-desnow", "in", "--sequence", "--method", method, "-o", "found.csv")
    assert [row["snowing"] for row in table()] == ["0"] * 7


def test_a_fast_coloured_ball_is_kept_and_does_not_unseat_the_background(sastrugi):
    rng = np.random.default_rng(8)
    clean = filmed(rng, dusk(190, 250), 7)
    for k, frame in enumerate(clean):
        frame[120:144, 10 + 32 * k : 34 + 32 * k] = (250, 215, 40)
        frame[20:60, 10 + 6 * k : 60 + 6 * k] = (20, 20, 20)
    write_all("in", [screened(frame, flakes(rng, frame.shape[:2])) for frame in clean])
    sastrugi("photo-desnow", "in", "--sequence", "-o", "out/", "--report", "report.json")
    assert (metrics()["learned_share"], metrics()["snowing_share"]) == (0, 1)
    assert read("out/03.png")[120:144, 106:130, 0].min() > 240


@pytest.mark.parametrize(("pan", "learned"), [(0, 0), (5, 1)])
def test_the_default_uses_the_background_only_for_a_fixed_camera(sastrugi, pan, learned):
    rng, wall = np.random.default_rng(6), np.tile(dusk(width=16)[:64] // 2, (1, 9, 1))
    wall[:, ::16] = 0
    write_all("in", [screened(wall[:, pan * k :][:, :96], flakes(rng, (64, 96))) for k in range(5)])
    sastrugi("photo-desnow", "in", "--sequence", "-o", "found.csv", "--report", "report.json")
    assert metrics()["learned_share"] == learned


@pytest.mark.parametrize("method", ["learned", "guided", "chroma", "cues", "dictionary", "streaks", "frequency"])
def test_tiny_pictures_keep_their_alpha(sastrugi, method):
    write_all("in", [np.array([[[40 * k, 9, 9, 77]], [[255, 255, 255, 255]]], np.uint8) for k in range(3)])
    sastrugi("photo-desnow", "in", "--sequence", "--always", "--flake-size", "256", "--method", method, "-o", "out/")
    assert np.asarray(Image.open("out/02.png"))[..., 3].tolist() == [[77], [255]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("photo-desnow", "snowy.png", "--method", "streaks", "-o", "out.png", "-o", "out.csv"), "three frames"),
        (("photo-desnow", "snowy.png", "--snow-mask", "out.csv"), "are written as"),
    ],
)
def test_bad_input_is_named(sastrugi, arguments, message):
    save(dusk())
    assert message in sastrugi(*arguments, code=2).stderr
    assert not list(Path().glob("out.*"))

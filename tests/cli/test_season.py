"""`season` through the command."""

import csv
from collections import defaultdict
from collections.abc import Callable
from math import sqrt
from pathlib import Path
from statistics import fmean

import pytest
from conftest import Command


@pytest.mark.long
def test_a_real_winter_has_the_observed_depth(sastrugi: Command, data: Callable[[str], Path]) -> None:
    weather = data("weather/col_de_porte_2005-06_met.txt")
    place = ("--location", "45.3,5.77", "--ground-temperature", "10C")
    sastrugi("season", "builtin:flat", "--weather", weather, *place, "-o", "depth.csv")
    depths = defaultdict(list)
    for row in csv.DictReader((sastrugi.folder / "depth.csv").read_text().splitlines()):
        depths[row["time"][:10]].append(float(row["snow_depth"]))
    days = [line.split() for line in data("weather/col_de_porte_2005-06_obs.txt").read_text().splitlines()]
    errors = [fmean(depths[f"{y}-{m:0>2}-{d:0>2}"]) - float(z) for y, m, d, _, _, z, *_ in days if float(z) >= 0]
    assert len(errors) == 253
    assert sqrt(fmean(error**2 for error in errors)) <= 0.12


@pytest.mark.parametrize(
    ("warm", "remedy"),
    [("=20C", "write it as GLOB"), ("*=900C", "from -60C to 300C"), ("*=20C,0", "from 0.01"), ("grund", "ground")],
)
def test_bad_heating_names_the_remedy(sastrugi: Command, warm: str, remedy: str) -> None:
    assert remedy in sastrugi("season", "builtin:flat", "--warm", warm, "-o", "out.glb", code=2).stderr
    assert sastrugi.files() == {}

"""The table of published methods names all the effects and methods that exist, and no others."""

import json
import re

import pytest
from conftest import ROOT

PAGE = (ROOT / "docs/methods.md").read_text(encoding="utf-8")
# Code on the page is an effect with any options, or options alone.
SPANS = re.findall(r"`([^`]+)`", PAGE)


@pytest.fixture
def effects(sastrugi):
    return json.loads(sastrugi("list", "--json").stdout)["effects"]


def test_the_page_names_exactly_the_effects(effects):
    named = {span.split()[0] for span in SPANS if not span.startswith("--")}
    assert named == {effect["name"] for effect in effects}


def test_the_page_names_exactly_the_methods_of_each_effect(effects):
    named = {(span.split()[0], method) for span in SPANS for method in re.findall(r"--method[ =]?(\S*)", span)}
    assert named == {(effect["name"], method) for effect in effects for method in effect["methods"]}
    assert "--method" not in re.sub(r"`[^`]+`", "", PAGE), "a method outside code is not checked"

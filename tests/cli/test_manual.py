"""The manual agrees with the product."""

import re

from conftest import ROOT


def test_the_reference_is_fresh(sastrugi):
    kept = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert sastrugi("list", "--markdown").stdout == kept, "run scripts/docs reference"


def test_links_lead_to_files_and_pictures_are_small():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
    assert [picture.name for picture in ROOT.glob("docs/images/*") if picture.stat().st_size >= 200_000] == []


def test_the_python_example_runs(sastrugi):
    [source] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL)
    exec(source.replace("builtin:cabin", "builtin:flat"), {})
    assert sastrugi.files()["winter.glb"].startswith(b"glTF")

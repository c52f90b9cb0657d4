"""The viewer: its page in a real browser, and its server's guards."""

import http.client
import json
import shlex
import shutil
import socket
import subprocess
import time
from pathlib import Path
from urllib.parse import quote, urlsplit

import numpy as np
import pytest
import trimesh
from PIL import Image


class Viewer:
    def __init__(self, address):
        self.address, self.port, self.token = address, urlsplit(address).port, urlsplit(address).path

    def ask(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request(method, path if path.startswith("/") else self.token + path, body, headers)
        with connection.getresponse() as response:
            return response.status, response.read()

    def start(self, **request):
        return self.ask("POST", "runs", json.dumps({"task": "snow", "outputs": ["a.glb"], **request}))

    def finish(self, **request):
        number = json.loads(self.start(**request)[1])["id"]
        while (state := json.loads(self.ask("GET", f"runs/{number}")[1]))["code"] is None:
            time.sleep(0.02)
        return state


@pytest.fixture
def viewer(sastrugi, slab):
    (temporary := sastrugi.folder / "temporary").mkdir()
    sastrugi.environment["TMPDIR"] = str(temporary)
    with sastrugi.start("view", slab, "--no-browser", "--max-upload", "1", "--spacing", "10cm") as process:
        try:
            yield Viewer(process.stdout.readline().strip())
        finally:
            process.terminate()
    assert process.returncode == 130
    assert list(temporary.iterdir()) == []


def test_the_page_in_chromium(sastrugi, viewer):
    name = "<img src=x onerror=alert(1)> it's.obj"
    chimney = trimesh.creation.box((0.3, 0.5, 0.6)).apply_translation((0, 0.5, 0))
    (trimesh.creation.box((2, 0.6, 1.5)) + chimney).export(name)
    script = [Path(__file__).with_name("viewer_side.js"), shutil.which("chromium"), viewer.address, name]
    result = subprocess.run(["node", *script], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout)
    assert (found["faults"], found["elsewhere"], found["images"], found["name"]) == ([], [], 0, name)
    assert found["opened"].startswith("Normal in")
    assert found["most"] == pytest.approx(float(found["depth"].removesuffix("cm")) / 100, rel=0.3)
    assert (found["cancelled"], found["frames"]) == ("Cancelled", 3)
    assert found["downloads"] == [f"snowfall000{k}.ply" for k in (1, 2, 3)]
    assert found["refusal"].startswith("--depth 3kg")

    def picture(name):
        return np.array(Image.open(f"{name}.png").convert("RGB"), float)

    def white(name):
        return (picture(name).min(axis=2) > 190).mean()

    assert white("after") > 0.1 > 10 * white("before")
    assert white("painted") < 0.9 * white("after")
    assert (picture("channel")[..., 1] - picture("channel")[..., 2] > 30).mean() > 0.1

    def gap(first, second):
        return np.abs(picture(first) - picture(second)).mean()

    assert gap("east", "east-run") < 0.75 * min(gap("west", "east-run"), gap("channel", "east-run"))

    sastrugi(*shlex.split(found["command"])[1:])
    assert Path("snow.glb").read_bytes() == Path("downloaded.glb").read_bytes()
    Path("snow.glb").unlink()
    Path("recipe.yaml").write_text(found["recipe"])
    sastrugi("run", "recipe.yaml")
    assert Path("snow.glb").read_bytes() == Path("downloaded.glb").read_bytes()


def test_only_its_own_page_is_answered(viewer):
    assert viewer.ask("GET", "")[0] == viewer.ask("GET", "", Host=f"localhost:{viewer.port}")[0] == 200
    assert viewer.ask("GET", "/")[0] == viewer.ask("GET", "/" + "0" * 32 + "/")[0] == 403
    assert viewer.ask("GET", "session", Host=f"elsewhere.example:{viewer.port}")[0] == 403
    assert viewer.ask("POST", "runs", "{}", Origin="http://elsewhere.example")[0] == 403
    with pytest.raises(ConnectionRefusedError):  # it is bound to the one address, and not to all
        socket.create_connection(("127.0.0.2", viewer.port))


def test_it_serves_and_touches_no_other_file(viewer, sastrugi, slab):
    secret = shutil.copy(slab, sastrugi.folder / "secret.obj")
    assert viewer.finish(inputs=[slab], options=[["quality", "draft"]])["files"] == ["a.glb"]
    for path in ("../sastrugi", "%2e%2e%2fsastrugi", "runs/1/../../../secret.obj", "runs/1/.log", f"runs/1/{secret}"):
        assert viewer.ask("GET", path)[0] in (403, 404), path
    for request in (
        {"inputs": [str(secret)]},
        {"inputs": ["upload:../../../secret.obj"]},
        {"outputs": ["../../../written.glb"]},
        {"options": [["mask", str(secret)]]},
        {"options": [["report", str(sastrugi.folder / "written.json")]]},
        {"task": "age", "options": [["maps", "../../../written"]]},
        {"task": "season", "options": [["edit", f"1h,remove,{secret}"]]},
        {"options": [["output", "written.glb"]]},
        {"task": "run", "inputs": [slab]},
    ):
        assert viewer.start(**request)[0] == 400, request
    assert viewer.ask("PUT", "uploads/..%2fwritten.obj", b"x")[0] in (400, 403, 405)
    assert viewer.ask("POST", "runs", "[" * 4000)[0] == 400
    assert list(sastrugi.folder.rglob("written*")) == []


def test_uploads_are_limited_in_all(viewer):
    assert viewer.ask("PUT", "uploads/" + quote("a ä.obj"), bytes(600_000))[0] == 200
    assert viewer.ask("PUT", "uploads/b.obj", None, **{"Content-Length": "600000"})[0] == 413
    assert "a ä.obj" in viewer.finish(inputs=["upload:a ä.obj"])["events"]["error"]["message"]


def test_bad_usage_is_refused(sastrugi):
    assert "missing.glb" in sastrugi("view", "missing.glb", code=2).stderr
    assert "--port" in sastrugi("view", "--port", "70000", code=2).stderr
    assert "--dept" in sastrugi("view", "--dept", "1", code=2).stderr
    assert "--no-browser" in sastrugi("help", "view").stdout

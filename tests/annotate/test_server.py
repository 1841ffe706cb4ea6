import http.client
import json
import threading

import pytest

from curvtool.annotate.server import Server
from curvtool.errors import InputError

STROKE = dict(id="1", kind="curves", points=[[5, 5], [5, 50]])
REGION = "top=0&left=0&height=9&width=9&step=1"


@pytest.fixture
def server(bench, image):
    with Server(bench(image.parent)) as server:
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield server
        server.shutdown()


def ask(server, name, body=None, token=None, **headers):
    connection, image = http.client.HTTPConnection(*server.server_address), server.workspace.id_of()
    path = f"/{server.token if token is None else token}/{name}".replace("IMAGE", image)
    text = json.dumps(dict(image=image) | body) if isinstance(body, dict) else body
    connection.request("POST" if text else "GET", path, text, headers)
    with connection.getresponse() as response:
        return response.status, response.read()


def test_its_own_page_can_draw(server, image):
    assert server.server_address[0] == "127.0.0.1"
    assert b"<canvas" in ask(server, "")[1]
    assert ask(server, "draw", STROKE, Origin=f"http://127.0.0.1:{server.server_port}")[0] == 200
    assert image.with_name("a_trace.png").exists()


@pytest.mark.parametrize(
    "stranger",
    [
        dict(token=""),
        dict(token="guess"),
        dict(Origin="http://other.invalid"),
        dict(Origin="http://127.0.0.1"),
        dict(Origin="null"),
        dict(Host="other.invalid"),
        dict(Host="localhost.other.invalid", Origin="http://localhost.other.invalid"),
    ],
)
def test_other_pages_can_neither_read_nor_draw(server, image, stranger):
    names = ("", "state", "strip", "main.js", "results/table.csv")
    assert {ask(server, name, **stranger)[0] for name in names} == {403}
    assert ask(server, "draw", STROKE, **stranger)[0] == 403
    assert list(image.parent.iterdir()) == [image]


def test_no_request_names_a_file(server, image, tmp_path_factory):
    results, outside = image.with_name("curvtool_results"), tmp_path_factory.mktemp("outside")
    results.mkdir()
    for path in (results / "table.csv", results / "record.json", outside / "notes.txt"):
        path.write_text("text")
    (results / "report.html").symlink_to(outside / "notes.txt")
    assert ask(server, "results/table.csv") == (200, b"text")
    names = ["a.png", str(image), "../server.py", "%2e%2e/server.py"]
    for name in [*names, "results/record.json", "results/../a.png"]:
        assert ask(server, name)[0] == 404
    for name in ("results/report.html", f"layers/thumbnail?image={image}"):
        assert ask(server, name)[0] == 409
    assert ask(server, "restore", dict(model=str(outside)))[0] == 409


@pytest.mark.parametrize(
    ("name", "body", "status"),
    [
        ("draw", "{", 400),
        ("draw", "[]", 400),
        ("draw", STROKE | dict(points=[]), 400),
        ("draw", STROKE | dict(points=[[float("nan"), 1]]), 400),
        ("draw", STROKE | dict(kind="other"), 400),
        ("erase", STROKE | dict(width=-1), 400),
        ("follow", STROKE | dict(points=[[1, 1]], polarity="auto", snap=3), 400),
        ("choose", dict(width_scale=0), 400),
        ("choose", dict(pixel_size="6"), 409),
        ("choose", dict(stack="other"), 409),
        ("other", {}, 400),
        ("layers/image", None, 400),
        (f"layers/strokes?image=IMAGE&{REGION.replace('top=0', 'top=500')}", None, 409),
        (f"layers/strokes?image=IMAGE&{REGION.replace('step=1', 'step=3')}", None, 409),
        (f"layers/mask?image=IMAGE&{REGION}", None, 409),
    ],
)
def test_a_senseless_request_is_refused_and_changes_nothing(server, image, name, body, status):
    assert ask(server, name, body)[0] == status
    assert list(image.parent.iterdir()) == [image]


def test_a_port_in_use_is_named_if_it_was_asked_for_and_else_avoided(server):
    with pytest.raises(InputError, match=f"port {server.server_port}"):
        Server(server.workspace, server.server_port)
    with Server(server.workspace) as second:
        assert second.server_port != server.server_port

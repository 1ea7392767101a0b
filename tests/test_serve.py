"""The server, on a loopback port of its own."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from io import BytesIO

import pytest
import requests
import uvicorn
from building import paper
from models import ScriptedModel, page_image, reciting

from dataset_builder.errors import TorroneError
from model.server import create_app, listen
from model.settings import Checks, ServerLimits

PDF = paper("a", pages=3).pdf()


@contextmanager
def serving(choose=lambda _: reciting("So \\(x\\)."), text_layer=False, **limits):
    app = create_app(ScriptedModel(choose), ServerLimits(**limits), Checks(text_layer=text_layer))
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    with listen(port=0) as listener:
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            yield listener.getsockname()
        finally:
            server.should_exit = True
            thread.join()


def request(address, method, path, **options):
    with requests.Session() as session:
        session.trust_env = False
        return session.request(method, "http://{}:{}{}".format(*address, path), timeout=120, **options)


def post(address, data=PDF, name="a.pdf", **query):
    return request(address, "POST", "/predict/", files={"file": (name, data)}, params=query)


@pytest.fixture(scope="module")
def address():
    with serving(upload_megabytes=1) as address:
        yield address


def test_predict_answers_a_json_string_for_an_inclusive_range(address):
    assert address[0] == "127.0.0.1"
    answer = post(address, start=2, stop=3)
    assert (answer.json(), answer.headers["X-Failed-Pages"]) == ("So \\(x\\).\n\nSo \\(x\\).", "0")
    lines = post(address, start=2, stop=99, format="jsonl").text.splitlines()
    assert [(row["doc"], row["page"]) for row in map(json.loads, lines)] == [("a", 2), ("a", 3)]
    page_image("Text").save(image := BytesIO(), "jpeg")
    assert post(address, image.getvalue(), "../scan.jpg", format="markdown").json() == "So $x$."


def test_failed_pages_are_marked_and_counted():
    with serving(text_layer=True) as address:
        answer = post(address, stop=1)
    assert (answer.json(), answer.headers["X-Failed-Pages"]) == ("So \\(x\\).\n\n[MISSING_PAGE_FAIL:1]", "1")


@pytest.mark.parametrize(
    ("upload", "status", "cause"),
    [
        ({"data": b"words"}, 422, "a.pdf: not a PDF"),
        ({"data": paper("a").pdf(encrypted=True)}, 422, "password"),
        ({"start": 4}, 422, "ends at page 3"),
        ({"start": 2, "stop": 1}, 422, "before start"),
        ({"start": 0}, 422, "greater than or equal to 1"),
        ({"data": bytes(2**20 + 1)}, 413, "limit of 1 MB"),
    ],
)
def test_a_bad_request_gets_its_cause(address, upload, status, cause):
    answer = post(address, **upload)
    assert (answer.status_code, cause in answer.text) == (status, True)


def test_an_upload_of_undeclared_size_is_limited_too(address):
    head = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.pdf"\r\n\r\n'
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert request(address, "POST", "/predict/", data=iter([head, bytes(2**20)]), headers=headers).status_code == 413


def test_a_full_queue_refuses_and_the_health_check_still_answers():
    busy, release = threading.Event(), threading.Event()

    def choose(_):
        busy.set()
        release.wait(120)
        return reciting("Done.")

    with serving(choose, queue=1) as address, ThreadPoolExecutor() as pool:
        first = pool.submit(post, address, stop=1)
        assert busy.wait(120)
        refused, health = post(address), request(address, "GET", "/health")
        release.set()
        assert (refused.status_code, health.json()) == (503, {"status": "ok", "queue": 1})
        assert first.result().json() == "Done."


def test_a_stalled_upload_gives_up_its_place():
    head = b"POST /predict/ HTTP/1.1\r\nHost: localhost\r\nContent-Type: multipart/form-data; boundary=b\r\n"
    with serving(upload_seconds=0.1) as address, socket.create_connection(address, 120) as client:
        client.sendall(head + b"Content-Length: 99\r\n\r\n")
        assert client.recv(12) == b"HTTP/1.1 408"


def test_a_port_that_is_taken_is_named(address):
    with pytest.raises(TorroneError, match=f"port {address[1]}"):
        listen(*address)


def test_work_stops_when_the_client_goes():
    busy, gone, pages = threading.Event(), threading.Event(), []

    def choose(image):
        pages.append(image)
        busy.set()
        gone.wait(120)
        return reciting("Done.")

    upload = requests.Request("POST", "http://localhost", files={"file": ("a.pdf", paper("a", 40).pdf())}).prepare()
    head = "POST /predict/ HTTP/1.1\r\nHost: localhost\r\n" + "".join(
        f"{k}: {v}\r\n" for k, v in upload.headers.items()
    )
    with serving(choose) as address:
        with socket.create_connection(address, 120) as client:
            client.sendall(f"{head}\r\n".encode() + upload.body)
            assert busy.wait(120)
        gone.set()
        assert post(address, stop=1).json() == "Done."
    assert len(pages) < 40

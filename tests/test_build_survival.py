"""Papers that hang or crash, builds that are killed, full disks, and builds that meet."""

import ctypes
import errno
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from building import TORRONE, contents, outcomes, paper, save_papers, torrone

from dataset_builder import pipeline
from dataset_builder.build import build
from dataset_builder.store.writer import Shard, open_store


def hang():
    time.sleep(600)


def hog():
    hoard = b"x" * 300_000_000
    time.sleep(len(hoard))


def recurse():
    recurse()


def fail_after_a_page(monkeypatch, fault):
    """Workers are forks of this process, so they run the patched function."""
    build_pages = pipeline.build_pages

    def faulty(document, pdf, name, *, dpi):
        for page in build_pages(document, pdf, name, dpi=dpi):
            yield page
            if name == "bad.pdf":
                fault()

    monkeypatch.setattr(pipeline, "build_pages", faulty)


@pytest.mark.parametrize(
    ("fault", "options", "reason"),
    [
        (hang, {"timeout": 3}, "timeout"),
        (hog, {"memory": 200}, "out_of_memory"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), {}, "out_of_memory"),
        (lambda: ctypes.string_at(0), {}, "crashed"),
        (lambda: 1 / 0, {}, "internal_error"),
    ],
)
def test_a_paper_fails_alone_and_is_tried_again(tmp_path, monkeypatch, fault, options, reason):
    inputs = save_papers(tmp_path / "in", "a", "bad", "c")
    with monkeypatch.context() as patch:
        fail_after_a_page(patch, fault)
        (failed,) = build(inputs, tmp_path / "out", workers=1, **options).failed
    assert failed.message.startswith("bad.html: ")
    assert outcomes(tmp_path / "out") == {"a": "built", "bad": reason, "c": "built"}
    assert [path.name for path in (tmp_path / "out").glob("documents/*/bad/*")] == ["meta.json"]
    assert build(inputs, tmp_path / "out").reused == 2
    assert outcomes(tmp_path / "out")["bad"] == "built"


def test_endless_nesting_is_refused(tmp_path, monkeypatch):
    fail_after_a_page(monkeypatch, recurse)
    assert build(save_papers(tmp_path / "in", "bad"), tmp_path / "out").failed[0].reason == "too_deep"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Inputs, beside the dataset `whole` of an undisturbed build."""
    root = tmp_path_factory.mktemp("survival")
    for number in range(8):
        paper(number, pages=3).save(root / "in", f"p{number}")
    paper(0, pages=3).save(root / "in", "twin")
    build(root / "in", root / "whole", workers=1)
    return root


@contextmanager
def build_under_way(corpus, out):
    command = [*TORRONE, "build", corpus / "in", "-o", out, "--workers", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        while not any(out.glob("documents/*/*")):
            assert process.poll() is None
            time.sleep(0.002)
        yield process


def kill_parent(process):
    process.kill()


def kill_all(process):
    os.killpg(process.pid, signal.SIGKILL)


def kill_worker(process):
    psutil.Process(process.pid).children()[0].kill()


def press_ctrl_c(process):
    os.killpg(process.pid, signal.SIGINT)


@pytest.mark.parametrize(("stop", "status"), [(kill_parent, -9), (kill_all, -9), (kill_worker, 1), (press_ctrl_c, 130)])
def test_a_stopped_build_goes_on_to_the_same_bytes(corpus, stop, status):
    out = corpus / stop.__name__
    with build_under_way(corpus, out) as process:
        stop(process)
        # This returns only when every process that shares the pipe has ended.
        messages = process.communicate(timeout=60)[1]
    assert process.returncode == status
    assert len(messages.splitlines()) == (status > 0)
    assert build(corpus / "in", out).reused > 0
    assert contents(out) == contents(corpus / "whole")


def test_a_build_stopped_at_any_rename_goes_on_to_the_same_bytes(tmp_path, monkeypatch):
    inputs = save_papers(tmp_path / "in", "a")
    build(inputs, tmp_path / "whole")
    parent, allowed = os.getpid(), 0

    def failing(rename):
        def counted(source, target):
            nonlocal allowed
            allowed -= os.getpid() == parent
            if allowed == -1:
                raise OSError(errno.ENOSPC, "No space left on device")
            return rename(source, target)

        return counted

    monkeypatch.setattr(Path, "rename", failing(Path.rename))
    monkeypatch.setattr(Path, "replace", failing(Path.replace))
    for count in range(12):
        allowed = count
        with pytest.raises(OSError, match="No space"):
            build(inputs, tmp_path / str(count))
        build(inputs, tmp_path / str(count))
        assert contents(tmp_path / str(count)) == contents(tmp_path / "whole")


def test_a_write_that_fails_stops_the_build_and_blames_no_paper(corpus):
    out = corpus / "full"
    full = torrone(
        "build", corpus / "in", "-o", out, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
    )
    assert full.returncode == 1
    assert "the same command goes on" in full.stderr
    assert not any(out.rglob("meta.json"))
    build(corpus / "in", out)
    assert contents(out) == contents(corpus / "whole")


@pytest.mark.parametrize(
    ("holder", "comer", "status"),
    [(None, None, 2), (None, "1/2", 2), ("1/2", None, 2), ("1/2", "1/2", 2), ("1/2", "2/4", 2), ("1/2", "2/2", 0)],
)
def test_only_shards_of_one_array_build_into_a_folder_at_once(tmp_path, holder, comer, status):
    inputs = save_papers(tmp_path / "in", "a")
    with open_store(tmp_path / "out", Shard.parse(holder) if holder else None):
        result = torrone("build", inputs, "-o", tmp_path / "out", *(["--shard", comer] if comer else []))
    assert result.returncode == status
    assert ("another build is writing" in result.stderr) == bool(status)


def test_shards_started_together_give_the_same_bytes(corpus):
    command = [*TORRONE, "build", corpus / "in", "-o", corpus / "shards", "--workers", "1", "--shard"]
    shards = [subprocess.Popen([*command, f"{number}/3"]) for number in range(3)]
    assert [shard.wait() for shard in shards] == [0, 0, 0]
    assert torrone("index", corpus / "shards").returncode == 0
    assert contents(corpus / "shards") == contents(corpus / "whole")


def test_ray_gives_the_same_bytes(corpus):
    # The second variable keeps Ray on the loopback address, as is its default on macOS.
    offline = {**os.environ, "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    command = [sys.executable, Path(__file__).with_name("ray_head.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=offline) as head:
        address = head.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        arguments = ["build", corpus / "in", "-o", corpus / "ray", "--backend", "ray"]
        result = torrone(*arguments, env={**offline, "RAY_ADDRESS": address})
    assert result.returncode == 0, result.stderr
    assert contents(corpus / "ray") == contents(corpus / "whole")

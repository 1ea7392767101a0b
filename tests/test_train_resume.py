"""A run gives the same weights whether it is killed, goes on, or is shared by processes."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from building import TORRONE
from training import QUICK, largest_difference, save_pairs

from dataset_builder.errors import TorroneError
from model.families.presets import PRESETS, new_nougat
from model.training.run import Run
from model.training.train import train

STEPS = {"max_steps": 6, "checkpoint_every": 2, "log_every": 1, "perturbation": 0.5, "augmentation": {"noise": 0.5}}


def save_config(path, settings):
    values = {key: json.dumps(value).replace('": ', '" = ') for key, value in settings.items()}
    path.write_text("".join(f"{key} = {value}\n" for key, value in values.items()))
    return path


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    return save_pairs(tmp_path_factory.mktemp("data") / "pairs")


@pytest.fixture(scope="module")
def settings(pairs):
    """With dropout, so that the state of the random generators matters."""
    new_nougat(replace(PRESETS["tiny"], dropout=0.2)).save(start := pairs.parent / "start")
    return QUICK | STEPS | {"model": str(start)}


@pytest.fixture(scope="module")
def unbroken(pairs, settings):
    train([pairs], folder := pairs.parent / "unbroken", settings)
    assert largest_difference(folder, pairs.parent / "start") > 1e-3
    return folder


def test_a_killed_run_goes_on_to_the_same_weights(pairs, settings, unbroken, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    config = save_config(tmp_path / "run.toml", settings | {"max_steps": 10_000})
    command = [*TORRONE, "train", pairs, "-o", tmp_path / "run", "--config", config]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            # The checkpoint of step 4 is written just after this line.
            assert any(line.startswith("Step 4 of") for line in process.stderr)
        finally:
            process.kill()
    train([pairs], tmp_path / "run", settings | {"workers": 1}, report=(said := []).append)
    assert any(line.startswith("Going on from step") for line in said)
    assert largest_difference(tmp_path / "run", unbroken) == 0


@pytest.mark.parametrize(
    ("owner", "name", "calls"), [(torch, "save", 1), (torch, "save", 5), (shutil, "rmtree", 4), (shutil, "copyfile", 2)]
)
def test_a_run_that_dies_while_it_writes(pairs, settings, unbroken, tmp_path, monkeypatch, owner, name, calls):
    """In the first checkpoint, in a later one, before an old one is deleted, and while the model is put in place."""
    real, left = getattr(owner, name), iter(range(calls - 1))

    def dying(*arguments, **options):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return real(*arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, name, dying)
        train([pairs], tmp_path, settings)
    assert not (tmp_path / "config.json").exists()
    train([pairs], tmp_path, settings)
    assert largest_difference(tmp_path, unbroken) == 0
    assert [path.name for path in (tmp_path / "checkpoints").iterdir()] == ["checkpoint-6"]


def test_a_run_goes_on_only_with_its_own_settings_and_pages(pairs, settings, unbroken, tmp_path):
    folder, moved = (
        shutil.copytree(unbroken, tmp_path / "run", symlinks=True),
        shutil.copytree(pairs, tmp_path / "pairs"),
    )
    with pytest.raises(TorroneError, match="began with other `seed`"):
        train([moved], folder, settings | {"seed": 1})
    label = (moved / "0.mmd").read_text()
    (moved / "0.mmd").write_text("Changed")
    with pytest.raises(TorroneError, match="began with other `training pages`"):
        train([moved], folder, settings)
    (moved / "0.mmd").write_text(label)
    assert train([moved], folder, settings | {"max_steps": 7}).steps == 7
    (moved / "0.png").write_bytes(b"")
    with pytest.raises(TorroneError, match=r"0\.png: not a PNG.* put it back"):
        train([moved], folder, settings | {"max_steps": 20})


def test_two_runs_do_not_share_a_folder(tmp_path):
    program = f"import fcntl; fcntl.lockf(f := open({str(tmp_path / '.torrone-run')!r}, 'w'), 2); print(); input()"
    with subprocess.Popen([sys.executable, "-uc", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with pytest.raises(TorroneError, match="another run is writing"), Run(tmp_path).lock():
            pass
        other.communicate(b"\n")


def test_two_processes_go_on_with_the_run_of_one(pairs, tmp_path):
    settings = QUICK | STEPS | {"preset": "tiny", "schedule": "exponential", "batch_size": 8, "validation_pages": 3}
    alone = train([pairs], tmp_path / "alone", settings, validation=[pairs])
    train([pairs], tmp_path / "shared", settings | {"max_steps": 2}, validation=[pairs])
    # Has the two check the pages as well.
    (tmp_path / "shared" / ".survey").unlink()
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    options = [
        "-o",
        tmp_path / "shared",
        "--config",
        save_config(tmp_path / "run.toml", settings),
        "--validation",
        pairs,
    ]
    command = [*torchrun, "--nproc-per-node", "2", "-m", "dataset_builder.cli", "train", pairs, *options]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("Step 6 of 6") == result.stderr.count("6 pages to train on") == 1
    history = json.loads((tmp_path / "shared" / "checkpoints" / "checkpoint-6" / "trainer_state.json").read_text())
    for name in ("loss", "grad_norm", "all/edit_distance"):
        one, two = ([row[name] for row in log if name in row] for log in (alone.history, history["log_history"]))
        assert two == pytest.approx(one, rel=1e-3)
    assert largest_difference(tmp_path / "shared" / "last", tmp_path / "alone" / "last") < 1e-3

"""What only a CUDA device can run."""

import pytest
import torch
from test_model_families import IMAGES, image_text_folder, nougat_folder, other_decoder_folder, tokens_of  # noqa: F401
from training import LABELS, QUICK, largest_difference, save_pairs

from model.convert import convert
from model.families.loading import load_model
from model.training.train import train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
FOLDERS = ["nougat_folder", "image_text_folder", "other_decoder_folder"]
ON_GPU = QUICK | {"device": "cuda", "log_every": 1}


@pytest.fixture(autouse=True)
def full_float32(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


@pytest.mark.parametrize("folder", FOLDERS)
def test_in_float32_the_tokens_are_the_cpus(folder, request):
    gpu, cpu = (load_model(request.getfixturevalue(folder), device, "float32") for device in ("cuda", "cpu"))
    assert tokens_of(gpu, IMAGES * 2, 60) == tokens_of(cpu, IMAGES * 2, 60)


@pytest.mark.parametrize("precision", ["auto", "float16"])
def test_a_model_learns_its_pages_and_writes_them(precision, tmp_path):
    pairs = save_pairs(tmp_path / "pairs", LABELS[:4])
    settings = {"preset": "tiny", "augment": False, "perturbation": 0, "micro_batch_size": 4, "max_steps": 200}
    history = train([pairs], tmp_path / "run", ON_GPU | settings | {"precision": precision}, validation=[pairs]).history
    assert [row["all/edit_distance"] for row in history if "all/edit_distance" in row][-1] == 0
    convert([pairs], tmp_path / "read", model=tmp_path / "run")
    assert [(tmp_path / f"read/{number}.mmd").read_text().strip() for number in range(4)] == list(LABELS[:4])


@pytest.mark.parametrize("folder", FOLDERS[:2])
def test_a_run_goes_on_where_it_stopped(folder, request, tmp_path):
    pairs = save_pairs(tmp_path / "pairs")
    settings = ON_GPU | {"model": str(request.getfixturevalue(folder)), "schedule": "exponential", "max_steps": 4}
    settings |= {"gradient_checkpointing": True, "checkpoint_every": 2}
    train([pairs], tmp_path / "whole", settings)
    train([pairs], tmp_path / "parts", settings | {"max_steps": 2})
    halfway = largest_difference(tmp_path / "whole", tmp_path / "parts")
    train([pairs], tmp_path / "parts", settings)
    assert largest_difference(tmp_path / "whole", tmp_path / "parts") < halfway / 4

"""What only a CUDA device can run."""

import gc
import math
from dataclasses import replace

import pytest
import torch
from models import random_nougat
from test_model_families import IMAGES, image_text_folder, nougat_folder, other_decoder_folder, tokens_of  # noqa: F401
from training import LABELS, QUICK, largest_difference, save_pairs

from model.convert import convert
from model.families.loading import load_model
from model.inputs.files import Scan
from model.interface import Feed
from model.pages import Page, convert_pages
from model.settings import Checks
from model.steps.cache import FlashCache, SeparateCache, Shape, Span, new_cache
from model.training.train import train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
FOLDERS = ["nougat_folder", "image_text_folder", "other_decoder_folder"]
ON_GPU = QUICK | {"device": "cuda", "log_every": 1}


@pytest.fixture(autouse=True)
def full_float32(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


@pytest.mark.parametrize("group", [1, 3])
@torch.inference_mode()
def test_attention_is_the_cpus_and_reads_nothing_stale(group):
    torch.manual_seed(0)
    shape = Shape(1, 2, group, 64, 300, torch.bfloat16, torch.device("cuda"))
    ours, plain = new_cache(shape, 4), SeparateCache(replace(shape, dtype=torch.float32, device=torch.device("cpu")))
    assert isinstance(ours, FlashCache)
    spoilt = torch.full((300, 2, 64), math.nan, dtype=shape.dtype, device="cuda")
    for slot in range(4):
        ours.step([Span(slot, 0, 300)]).store(0, spoilt, spoilt)
        ours.clear(slot)
        plain.clear(slot)
    prompts, drafts, rewound = [(1, 0, 140), (3, 0, 299)], [(0, 0, 1), (1, 140, 25), (3, 299, 1)], [(1, 142, 2)]
    for spans in ([Span(*each) for each in step] for step in (prompts, drafts, rewound, [(3, 300, 5)])):
        count = sum(span.size for span in spans)
        queries, keys, values = (torch.randn(count, heads, 64).bfloat16() for heads in (2 * group, 2, 2))
        step, expected = ours.step(spans), plain.step(spans)
        if spans[0].start < shape.capacity:
            step.store(0, keys.cuda(), values.cuda())
            expected.store(0, keys.float(), values.float())
        found = step.attend(0, queries.cuda(), 0.125).float().cpu()
        torch.testing.assert_close(found, expected.attend(0, queries.float(), 0.125), atol=0.02, rtol=0.01)


@pytest.mark.parametrize("folder", FOLDERS)
def test_in_float32_the_tokens_are_the_cpus(folder, request):
    gpu, cpu = (load_model(request.getfixturevalue(folder), device, "float32") for device in ("cuda", "cpu"))
    assert tokens_of(gpu, IMAGES * 2, 60) == tokens_of(cpu, IMAGES * 2, 60)


@pytest.mark.parametrize("folder", FOLDERS[:2])
@torch.inference_mode()
def test_replayed_steps_follow_new_pages_and_tokens(folder, request):
    def scores(model):
        batch, pages, rows = model.batch(3), list(map(model.prepare, IMAGES)), []
        for turn in range(3):
            batch.open(0, pages[turn])
            batch.open(2, pages[turn - 1])
            rows.append(batch.feed([Feed(0, 0, [5 + turn]), Feed(2, 0, range(10, 50))]))
            rows.append(batch.feed([Feed(0, 1, [8, 9]), Feed(2, 20 + turn, [7])]))
            rows.append(batch.feed([Feed(2, 21 + turn, [60])]))
        return torch.cat(rows).float().cpu()

    path = request.getfixturevalue(folder)
    found, expected = scores(load_model(path, "cuda", "float16")), scores(load_model(path, "cpu", "float32"))
    assert ((found - expected).norm(dim=1) / expected.norm(dim=1)).max() < 0.1


def test_a_batch_too_large_for_the_memory_is_halved_and_given_back(tmp_path):
    random_nougat().save(tmp_path)
    model, pages = load_model(tmp_path), [Page("a", number, Scan(image)) for number, image in enumerate(IMAGES)]
    held = []
    gc.disable()
    try:
        for size in (2, 2**20):
            assert [each.tokens for _, each in convert_pages(model, pages, Checks(max_tokens=5), size)] == [5] * 3
            held.append(torch.cuda.memory_allocated())
    finally:
        gc.enable()
    assert held[1] <= held[0]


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

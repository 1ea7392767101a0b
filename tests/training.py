"""What the tests of training share."""

from pathlib import Path

import torch
from models import page_image
from safetensors.torch import load_file

LABELS = ("One", "Two words", r"A formula \(x^{2}\)", "# A heading\n\nAnd its text", "Five", "The sixth page")
QUICK = {"batch_size": 4, "micro_batch_size": 2, "learning_rate": 1e-3, "warmup_steps": 0, "device": "cpu"}


def save_pairs(folder: Path, labels=LABELS) -> Path:
    folder.mkdir(parents=True)
    for number, label in enumerate(labels):
        page_image(f"Page {number}\n{label[:12]}", (200, 120)).save(folder / f"{number}.png")
        (folder / f"{number}.mmd").write_text(label, encoding="utf-8")
    return folder


def largest_difference(one: Path, other: Path) -> float:
    """Between the weights of two models."""
    first, second = (load_file(folder / "model.safetensors") for folder in (one, other))
    assert first.keys() == second.keys()
    return torch.stack([(first[name] - second[name]).abs().max().float() for name in first]).max().item()

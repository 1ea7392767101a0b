"""Time training with batches padded to their longest label, against labels padded to the network's full length.

python -m benchmarks.training_speed DATASET [--preset small] [--pages 4] [--device cuda]

An epoch of a dataset's labels is planned as `torrone train` plans it. The timed pages stand at even quantiles of the
lengths that labels are padded to in that epoch. Each is read, augmented, and taken forward and backward. The optimiser,
which runs once in 192 pages, is left out on both sides.
"""

from __future__ import annotations

import argparse
import time
from typing import Any

import numpy as np
import torch
from torch.nn.functional import pad

from dataset_builder.dataset import Dataset
from model.families.loading import choose_device, choose_dtype
from model.families.presets import PRESETS, new_nougat
from model.training.batches import Batches
from model.training.config import Config
from model.training.learners import IGNORED, NougatLearner
from model.training.plan import Plan
from model.training.sources import Sample
from model.training.tokenizer import Encoder, new_tokenizer


def seconds(learner: NougatLearner, sample: Any, width: int) -> float:
    batches, device = Batches([[sample]], Plan([[1]], None, 1, 0), learner, Config()), learner.network.device
    dtype = choose_dtype("auto", device)
    began = time.perf_counter()
    batch = {name: rows.to(device) for name, rows in batches[0].items()}
    for name, filler in (("decoder_input_ids", learner.tokenizer.pad_token_id), ("labels", IGNORED)):
        batch[name] = pad(batch[name], (0, width - batch[name].shape[1]), value=filler)
    with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
        loss = learner(**batch, num_items_in_batch=width)["loss"]
    loss.backward()
    # Waits for a GPU.
    loss.item()
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset")
    parser.add_argument("--preset", choices=PRESETS, default="small")
    parser.add_argument("--pages", type=int, default=4, help="a quarter as many are timed at full length")
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    preset, size = PRESETS[options.preset], Config().micro_batch_size
    samples = [Sample(pair.image, pair.markdown) for pair in Dataset(options.dataset)]
    tokenizer = new_tokenizer((sample.label for sample in samples), preset.vocabulary or 0)
    counts = map(len, map(Encoder(tokenizer), (sample.label for sample in samples)))
    lengths = [count if count <= preset.positions else 0 for count in counts]
    plan = Plan([lengths], None, size, 0)
    epoch = [[draw.position for draw in plan.batch(number)] for number in range(plan.pages // size)]
    padded = sorted((max(lengths[each] for each in batch), page) for batch in epoch for page in batch)
    real, width = np.mean([(lengths[page], width) for width, page in padded], axis=0)
    print(f"{plan.pages} of {len(samples)} labels fit; {real:,.0f} tokens on average, padded to {width:,.0f}")

    learner = NougatLearner(new_nougat(preset, tokenizer), move_pages=True).to(choose_device(options.device)).train()
    chosen = [padded[(2 * place + 1) * len(padded) // (2 * options.pages)] for place in range(options.pages)]
    # The first pass allocates the gradients.
    seconds(learner, samples[padded[0][1]], padded[0][0])
    ours = np.mean([seconds(learner, samples[page], width) for width, page in chosen])
    full = np.mean([seconds(learner, samples[page], preset.positions) for _, page in chosen[::4]])
    print(f"{options.preset}, {torch.get_num_threads()} threads, timed at {[width for width, _ in chosen]} tokens")
    print(f"Padded to the batch's longest label: {1 / ours:.4f} pages a second")
    print(f"Padded to {preset.positions:,}: {1 / full:.4f} pages a second")
    print(f"{full / ours:.2f} times as fast")


if __name__ == "__main__":
    main()

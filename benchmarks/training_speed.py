"""Time training with batches padded to their longest label, against labels padded to the network's full length.

python -m benchmarks.training_speed DATASET [--preset small] [--batches 4] [--micro-batch 2] [--pages 1]

An epoch of a dataset's labels is planned as `torrone train` plans it. The timed batches stand at even quantiles of that
epoch's lengths, and are taken forward and backward. Both sides leave out reading, which workers do on the side, and the
optimiser, which runs once in 192 pages.
"""

import argparse
import time

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from model.families.loading import choose_device, choose_dtype
from model.families.presets import PRESETS, new_nougat
from model.training.batches import Batches
from model.training.config import Config
from model.training.learners import IGNORED, NougatLearner
from model.training.plan import Plan
from model.training.sources import training_source
from model.training.tokenizer import Encoder, labels_of, new_tokenizer


def seconds(learner: NougatLearner, batch: dict[str, Tensor], width: int = 0) -> float:
    device = learner.network.device
    dtype, began = choose_dtype("auto", device), time.perf_counter()
    batch = {name: rows.to(device) for name, rows in batch.items()}
    for name, filler in (("decoder_input_ids", learner.tokenizer.pad_token_id), ("labels", IGNORED)):
        batch[name] = pad(batch[name], (0, max(0, width - batch[name].shape[1])), value=filler)
    with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
        loss = learner(**batch, num_items_in_batch=batch["labels"].numel())["loss"]
    loss.backward()
    # Waits for a GPU.
    loss.item()
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset")
    parser.add_argument("--preset", choices=PRESETS, default="small")
    parser.add_argument("--batches", type=int, default=4, help="a quarter as many are timed at full length")
    parser.add_argument("--micro-batch", type=int, default=Config().micro_batch_size)
    parser.add_argument("--pages", type=int, help="time only so many of each batch, to spare a CPU")
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    preset, size, source = PRESETS[options.preset], options.micro_batch, training_source(options.dataset)
    tokenizer = new_tokenizer(labels_of([source]), preset.vocabulary or 0)
    counts = map(len, map(Encoder(tokenizer), labels_of([source])))
    lengths = [count if count <= preset.positions else 0 for count in counts]
    plan = Plan([lengths], None, size, 0)
    epoch = np.array([[lengths[draw.position] for draw in plan.batch(number)] for number in range(plan.pages // size)])
    widths = epoch.max(axis=1)
    print(f"{plan.pages} of {len(source)} labels fit; {epoch.mean():,.0f} tokens each, padded to {widths.mean():,.0f}")

    device, pages = choose_device(options.device), options.pages or size
    learner = NougatLearner(new_nougat(preset, tokenizer), move_pages=True).to(device).train()
    batches, order = Batches([source], plan, learner, Config()), widths.argsort().tolist()
    numbers = [order[(2 * place + 1) * len(order) // (2 * options.batches)] for place in range(options.batches)]
    first, *chosen = ({name: rows[:pages] for name, rows in batches[each].items()} for each in [order[0], *numbers])
    # The first pass allocates the gradients, and on a GPU the most memory that will be needed.
    seconds(learner, first, preset.positions if device.type == "cuda" else 0)
    ours = np.mean([seconds(learner, batch) for batch in chosen])
    full = np.mean([seconds(learner, batch, preset.positions) for batch in chosen[::4]])
    print(f"{options.preset} on {device.type}, {torch.get_num_threads()} threads, {pages} pages at a time")
    print(f"Padded to the batch's longest label: {pages / ours:.4f} pages a second")
    print(f"Padded to {preset.positions:,}: {pages / full:.4f} pages a second")
    print(f"{full / ours:.2f} times as fast")


if __name__ == "__main__":
    main()

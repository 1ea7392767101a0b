"""Time Nougat's network against transformers' `generate`, with random weights and forced lengths.

    python -m benchmarks.nougat_speed [--preset small] [--lengths 200 900 …] [--repeat 1] [--batches 1 4 12]

Drafts are off: random weights repeat themselves, and would be guessed far better than a trained model.
"""

import argparse
import resource
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from PIL import Image

from model.decoding import Decoder
from model.families.loading import choose_device, choose_dtype
from model.families.nougat import NougatModel
from model.families.presets import PRESETS, new_nougat
from model.inputs.files import Scan
from model.settings import Checks

LENGTHS = (620, 240, 910, 480, 1100, 350, 700, 150, 820, 560, 400, 760)


def torrone(model: NougatModel, pages: Sequence[tuple[Image.Image, int]]) -> list[list[int]]:
    decoder: Decoder[int] = Decoder(model, model.traits.batch_size)
    ended = []
    for index, (image, length) in enumerate(pages):
        decoder.add(index, Scan(image), Checks(max_tokens=length, loops=False))
        while len(decoder) == model.traits.batch_size:
            ended += decoder.step()
    while decoder:
        ended += decoder.step()
    return [decoded.tokens for _, decoded in sorted(ended)]


def generate(model: NougatModel, pages: Sequence[tuple[Image.Image, int]], size: int) -> list[list[int]]:
    written = []
    for start in range(0, len(pages), size):
        images, lengths = zip(*pages[start : start + size], strict=True)
        output = model.network.generate(
            model.pixels(images),
            do_sample=False,
            use_cache=True,
            max_new_tokens=max(lengths),
            suppress_tokens=list(model.traits.banned_tokens),
        )
        written += [row[1 : length + 1] for row, length in zip(output.tolist(), lengths, strict=True)]
    return written


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--preset", choices=PRESETS, default="small")
    parser.add_argument("--lengths", type=int, nargs="+", default=LENGTHS)
    parser.add_argument("--repeat", type=int, default=1, help="pages of each length")
    parser.add_argument("--batches", type=int, nargs="*", default=(1, 4, 12))
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    torch.manual_seed(0)
    model, device = new_nougat(PRESETS[options.preset]), choose_device(options.device)
    model = NougatModel(model.network.to(device, choose_dtype("auto", device)), model.image_processor, model.tokenizer)
    model.traits = replace(
        model.traits, drafts=False, banned_tokens=(*model.traits.stop_tokens, *model.traits.banned_tokens)
    )
    rng = np.random.default_rng(0)
    lengths = options.lengths * options.repeat
    pages = [(Image.fromarray(rng.integers(0, 256, (1056, 816, 3), np.uint8)), length) for length in lengths]
    if device.type == "cuda":
        # Its libraries take seconds to load.
        torrone(model, [(pages[0][0], 2)])
        generate(model, [(pages[0][0], 2)], 1)
    start = time.perf_counter()
    ours = torrone(model, pages)
    seconds, gigabytes = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    if device.type == "cuda":
        gigabytes = torch.cuda.max_memory_allocated() / 1e9
    print(
        f"torrone on {device.type}, {torch.get_num_threads()} threads: {seconds:.1f} s, {gigabytes:.2f} GB", flush=True
    )
    for size in options.batches:
        start = time.perf_counter()
        same = sum(map(list.__eq__, generate(model, pages, size), ours, strict=True))
        theirs = time.perf_counter() - start
        print(
            f"generate, batch {size}: {theirs:.1f} s, {theirs / seconds:.2f} times as long, {same} pages alike",
            flush=True,
        )


if __name__ == "__main__":
    main()

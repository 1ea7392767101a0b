"""Time converting against transformers' `generate`, on the same weights, pages and threads.

    python -m benchmarks.convert_speed DATASET FOLDER

Each system runs in a process of its own, and is timed from the loaded model and the rendered pages to its last token.
FOLDER keeps each system's result, so that one can be tuned against a stored baseline. Begin with an empty one for
figures.
"""

import argparse
import resource
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from multiprocessing import get_context
from pathlib import Path

import msgspec
import torch

from benchmarks.model_scores import draw, rendered, scores
from dataset_builder.dataset import Dataset
from evaluation.formats import FORMATS
from model.decoding import Decoded, decode
from model.families.image_text import ImageTextModel
from model.families.loading import load_model
from model.inputs.files import Scan
from model.pages import assess
from model.repetition import LoopWatch
from model.results import Status
from model.settings import DEFAULT_MODEL, Checks, Precision

System = Callable[[ImageTextModel, Sequence[Scan]], tuple[list[Decoded], list[float]]]
"""It gives each page's tokens, and the time at which it ended."""


@dataclass(frozen=True)
class Run:
    pages: list[Decoded]
    ends: list[float]
    gigabytes: float

    def seconds(self, count: int) -> float:
        """For the first pages."""
        return max(self.ends[:count])


def generate(model: ImageTextModel, scans: Sequence[Scan]) -> tuple[list[Decoded], list[float]]:
    """Page by page, with the cache on. A loop is stopped as ours are, or one would outweigh all the other pages."""
    pages, ends = [], []
    for scan in scans:
        pages.append(_generate_page(model, scan))
        ends.append(time.perf_counter())
    return pages, ends


def _generate_page(model: ImageTextModel, scan: Scan) -> Decoded:
    watch, inputs, stops, surplus = LoopWatch(), model.inputs([scan.image]), list(model.traits.stop_tokens), 0

    def stop_loops(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        nonlocal surplus
        peak, token = logits[0].max(0)
        if surplus := watch.add(model.text([token.item()]), peak.item()):
            logits[0, stops] = torch.inf
        return logits

    limit = model.network.config.get_text_config().max_position_embeddings
    output = model.network.generate(
        **inputs, do_sample=False, use_cache=True, max_length=limit, eos_token_id=stops, logits_processor=[stop_loops]
    )
    tokens = output[0, inputs["input_ids"].shape[1] :].tolist()
    if tokens[-1] not in stops:
        return Decoded(tokens, Status.TRUNCATED, False)
    return Decoded(tokens[: -(surplus or 1)], Status.LOOPING if surplus else Status.OK, False)


def torrone(model: ImageTextModel, scans: Sequence[Scan]) -> tuple[list[Decoded], list[float]]:
    ended = sorted((index, page, time.perf_counter()) for index, page in decode(model, scans, Checks()))
    return [page for _, page, _ in ended], [end for *_, end in ended]


def run(system: System, name: str, precision: Precision, scans: Sequence[Scan]) -> Run:
    model = load_model(name, precision=precision)
    start = time.perf_counter()
    pages, ends = system(model, scans)
    return Run(pages, [end - start for end in ends], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9)


def stored_run(path: Path, system: System, name: str, precision: Precision, scans: Sequence[Scan]) -> Run:
    if not path.exists():
        with ProcessPoolExecutor(1, get_context("spawn")) as child:
            path.write_bytes(msgspec.json.encode(child.submit(run, system, name, precision, scans).result()))
    return msgspec.json.decode(path.read_bytes(), type=Run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--pages", type=int, default=10)
    parser.add_argument("--skip", type=int, default=20, help="pages at the start of the draw, which are for tuning")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    dataset, model = Dataset(options.dataset), load_model(options.model)
    pairs = draw(dataset, options.skip + options.pages, seed=0)[options.skip :]
    pages = [rendered(dataset, pair, options.folder, model.traits.dpi) for pair in pairs]
    scans = [page.scan for page in pages]
    print(f"{torch.get_num_threads()} threads;", ", ".join(f"{page.doc}-{page.number}" for page in pages))
    systems = {
        "generate": (generate, "auto", scans),
        "torrone": (torrone, "auto", scans),
        "float32": (torrone, "float32", scans),
        "one page alone": (torrone, "auto", scans[:1]),
        "no text layer": (torrone, "auto", [replace(scan, text_layer="") for scan in scans]),
    }
    baseline, predictions = None, {}
    for name, (system, precision, given) in systems.items():
        result, count = stored_run(options.folder / f"{name}.json", system, options.model, precision, given), len(given)
        baseline = baseline or result
        same = sum(ours.tokens == theirs.tokens for ours, theirs in zip(result.pages, baseline.pages, strict=False))
        predictions[name] = [
            assess(page, decoded.transcript(model), model.traits.dialect, Checks())
            for page, decoded in zip(pages, result.pages, strict=False)
        ]
        print(
            f"{name}: {result.seconds(count) / count:.1f} s and "
            f"{sum(len(page.tokens) for page in result.pages) / count:.0f} tokens a page, "
            f"{baseline.seconds(count) / result.seconds(count):.2f} times generate, {result.gigabytes:.2f} GB, "
            f"{same} of {count} pages with generate's tokens, "
            f"{dict(Counter(str(each.status) for each in predictions[name]))}",
            flush=True,
        )
    print(
        FORMATS["table"](
            scores(dataset, pairs, {name: predictions[name] for name in ("generate", "torrone", "float32")})
        )
    )


if __name__ == "__main__":
    main()

"""Score a model on pages drawn from a dataset, beside the PDFs' text layer.

python -m benchmarks.model_scores DATASET FOLDER

Pages are rendered from the PDFs, as `torrone convert paper.pdf` renders them. FOLDER keeps what the model wrote, so a
second run only reads and scores it again.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from dataset_builder.dataset import Dataset, Pair
from dataset_builder.store.layout import digest, file_name
from evaluation.evaluate import Evaluation, evaluate
from evaluation.formats import FORMATS
from evaluation.inputs import Item, Texts
from evaluation.measures import BASELINE_MAX_FROM_PDF, PROTOCOLS, Settings
from model.decoding import decode
from model.families.loading import load_model
from model.inputs.files import read_page
from model.interface import PageModel
from model.pages import Page, assess
from model.results import Prediction, Transcript
from model.settings import DEFAULT_MODEL, Checks


def draw(dataset: Dataset, count: int, seed: int) -> list[Pair]:
    """By a hash of each page's name, so that a dataset with a few pages more or less gives nearly the same draw."""
    fair = (pair for pair in dataset if pair.scores and pair.scores.from_pdf <= BASELINE_MAX_FROM_PDF)
    return sorted(fair, key=lambda pair: digest(f"{seed}/{pair.doc}/{pair.page}"))[:count]


def rendered(dataset: Dataset, pair: Pair, folder: Path, dpi: int) -> Page:
    (pdf := folder / f"{file_name(pair.doc)}.pdf").write_bytes(dataset.pdf(pair.doc))
    return Page(pair.doc, pair.page, read_page(pdf, pair.doc, pair.page, dpi))


def scores(
    dataset: Dataset,
    pairs: Sequence[Pair],
    systems: Mapping[str, Sequence[Prediction]],
    settings: Settings | None = None,
    baseline: bool = False,
) -> Evaluation:
    predicted = [
        Texts(name, [Item(each.doc, each.page, each.markdown, each.status) for each in predictions])
        for name, predictions in systems.items()
    ]
    references = Texts("labels", [Item(pair.doc, pair.page, pair.markdown) for pair in pairs], dataset)
    return evaluate(predicted, references, settings, baseline=baseline)


def predict(model: PageModel, dataset: Dataset, pairs: Sequence[Pair], folder: Path) -> Iterator[Prediction]:
    for pair in pairs:
        page, kept = (
            rendered(dataset, pair, folder, model.traits.dpi),
            folder / f"{file_name(pair.doc)}-{pair.page}.json",
        )
        if not kept.exists():
            [(_, decoded)] = decode(model, [page.scan], Checks())
            kept.write_bytes(msgspec.json.encode(decoded.transcript(model)))
        yield assess(page, msgspec.json.decode(kept.read_bytes(), type=Transcript), model.traits.dialect, Checks())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("folder", type=Path, help="one for each model")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--pages", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--protocol", choices=PROTOCOLS, default="fair")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    dataset = Dataset(options.dataset)
    pairs = draw(dataset, options.pages, options.seed)
    predictions = list(predict(load_model(options.model, precision="float32"), dataset, pairs, options.folder))
    for each in predictions:
        print(f"{each.doc}-{each.page}: {each.status}, {each.tokens} tokens, {each.retried=}, {each.coverage=}")
    print(dict(Counter(str(each.status) for each in predictions)))
    settings = Settings(protocol=options.protocol)
    print(FORMATS["table"](scores(dataset, pairs, {options.model: predictions}, settings, baseline=True)))


if __name__ == "__main__":
    main()

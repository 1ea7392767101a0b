"""Score the PDFs' text layer against the labels of datasets under both protocols, as rows of a Markdown table.

python -m benchmarks.text_layer DATASET...
"""

import argparse
import logging
from pathlib import Path

from evaluation.baseline import text_layer
from evaluation.evaluate import evaluate
from evaluation.formats import bounds, figure
from evaluation.inputs import read_texts
from evaluation.measures import METRICS, Settings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path)
    logging.getLogger("pdfminer").setLevel(logging.ERROR)
    for path in parser.parse_args().datasets:
        references = read_texts(path)
        predictions = text_layer(references)
        for protocol in ("nougat", "fair"):
            evaluation = evaluate(predictions, references, Settings(protocol=protocol, max_from_pdf=0.5))
            scores = evaluation.systems[0].scores
            cells = [figure(("all", metric), scores["all", metric].mean) for metric in METRICS]
            first = scores["all", METRICS[0]]
            cells[0] += f" {bounds(('all', METRICS[0]), first.interval)}"
            pages = f"{first.count} of {len(references.items)}"
            print(f"| {path.name} | `{protocol}` | {pages} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

"""What a built dataset's labels are made of: yield, text taken from the PDF, and formulas that KaTeX parses.

python -m benchmarks.labels --katex path/to/node_modules/katex DATASET...
"""

import argparse
import json
import re
import subprocess
from pathlib import Path

from dataset_builder.dataset import Dataset
from dataset_builder.document import Equation
from dataset_builder.markup.parser import parse

_CODE = re.compile(r"`[^`\n]+`")
_INLINE = re.compile(r"\\\((.*?)\\\)")


def describe(folder: Path, katex: Path) -> str:
    pairs = list(Dataset(folder))
    totals = json.loads((folder / "dataset.json").read_bytes())["totals"]
    inner = [pair for pair in pairs if pair.page > 1 and all(block.kind != "reference" for block in pair.blocks)]
    copied = sum(pair.scores.from_pdf * len(pair.markdown) for pair in inner) / sum(len(p.markdown) for p in inner)
    formulas = [(tex, False) for pair in pairs for tex in _INLINE.findall(_CODE.sub("", pair.markdown))]
    formulas += [
        (block.math.tex, True) for pair in pairs for block in parse(pair.markdown).blocks if isinstance(block, Equation)
    ]
    command = ["node", Path(__file__).with_name("katex_check.js"), katex]
    rendered = json.loads(
        subprocess.run(command, input=json.dumps(formulas), capture_output=True, text=True, check=True).stdout
    )
    return (
        f"{folder.name}: kept {totals['kept']} of {totals['pages']} pages; rejected {totals['rejected']}\n"
        f"  from the PDF, first pages and pages with references aside: {copied:.2%}\n"
        f"  parse in KaTeX: {sum('mathml' in result for result in rendered)} of {len(formulas)}, raised text included"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("datasets", type=Path, nargs="+")
    parser.add_argument("--katex", type=Path, required=True)
    arguments = parser.parse_args()
    for folder in arguments.datasets:
        print(describe(folder, arguments.katex))


if __name__ == "__main__":
    main()

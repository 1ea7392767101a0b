"""Feed the parsers damaged input. Each must give a result or a clear error, and soon.

    python -m benchmarks.fuzz CORPUS FOLDER [--targets markup tex …] [--minutes 10] [--seed 0]

Inputs are pieces of the corpus and the tests, changed as text and as trees, with words from the parser's own source.
Time is CPU time. FOLDER gets the first input of each kind of fault.
"""

import argparse
import ast
import random
import re
import signal
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

from lxml import etree

from dataset_builder.align.units import make_units
from dataset_builder.document import Document
from dataset_builder.errors import PaperError
from dataset_builder.markup.parser import parse
from dataset_builder.markup.tex import read_tex
from dataset_builder.markup.writer import write
from dataset_builder.readers import Readers
from dataset_builder.readers.formula import read_equations, read_formula
from dataset_builder.readers.markdown import read_mmd
from dataset_builder.scans import build_scan
from evaluation.modalities import nougat_groups, read_content
from model.dialects import read_output
from model.interface import Dialect
from model.markdown import to_markdown
from tests import scanning

ROOT = Path(__file__).parents[1]
MOST_SECONDS, MOST_CHARACTERS = 5, 100_000
ODD = (
    *"\\{}[]()$&^_*`#|<>~%\"'\n\r\t \0\x0b\x85\xa0\xad\u0301\u200b\u2028\u202e\ufeff\ufffd\ue000²½①٣ßİ𝑥中",
    *("", "0", "-1", "1.5", "1e999", "nan", "65536", "9" * 30, "9" * 5000, "100%", "\n\n", "    ", "\\\\"),
)
SCANNED = scanning.column("  The tide was meas-\nured at noon.") + scanning.column("It fell.\n7", 640, 200, 1)
SCAN = scanning.saved([SCANNED])
_PIECE = re.compile(r"\\[A-Za-z]+|</?[\w:-]+>?|\w+|.", re.DOTALL)


def used(document: Document) -> None:
    """What a build does with a source."""
    write(document.blocks).encode()
    make_units(document)


def reader(name: str, around: str = "{}") -> Callable[[str], None]:
    readers = Readers()

    def read(text: str) -> None:
        data = (text if re.search("ltx_document|<article|<html", text) else around.replace("{}", text)).encode()
        for document in readers.find(name, data).read(data, name):
            used(document)

    return read


def markup(text: str) -> None:
    parse(write(parse(text).blocks))
    used(read_mmd(text.encode(), "a.mmd"))


def tex(text: str) -> None:
    read_tex(read_tex(text).math.tex)
    read_equations(None, text)


def mathml(text: str) -> None:
    if (element := tree(f"<math>{text}</math>")) is not None:
        read_formula(element, None)
        read_equations(element, None)


def ocr(text: str) -> None:
    list(build_scan({"a.json" if text.startswith(("[", "{")) else "a.xml": text.encode()}, {"a.png": SCAN}))


def predictions(text: str) -> None:
    read_content(text)
    nougat_groups(text)
    for dialect in Dialect:
        reading = read_output(text, dialect)
        to_markdown(reading.markup, reading.figures)


@dataclass(frozen=True)
class Target:
    run: Callable[[str], None]
    code: str
    """Patterns, from `dataset_builder`, of the files whose strings are its words."""
    tests: str
    corpus: str = ""
    roots: str = "*"
    """The elements of the corpus's files that may stand alone."""


TARGETS = {
    "markup": Target(markup, "markup/*.py", "test_markup* test_align*"),
    "tex": Target(tex, "markup/tex*.py markup/*.txt", "test_tex* test_mathml*"),
    "mathml": Target(
        mathml,
        "readers/mathml.py readers/formula.py",
        "test_mathml*",
        "*/*.xml",
        "{*}math",
    ),
    "latexml": Target(
        reader("a.html", '<meta charset="utf-8"><article class="ltx_document">{}</article>'),
        "readers/latexml/*.py",
        "test_latexml*",
        "latexml/*.html",
    ),
    "jats": Target(
        reader("a.xml", "<article><front><article-meta>{}</article-meta></front><body>{}</body></article>"),
        "readers/jats/*.py",
        "test_jats*",
        "*/*.xml",
    ),
    "html": Target(
        reader("a.html"),
        "readers/html/*.py readers/loose/*.py",
        "test_markdown*",
        "*/*.xml",
        "table",
    ),
    "markdown": Target(
        reader("a.md"),
        "readers/markdown/*.py readers/loose/*.py",
        "test_markdown* test_eval*",
    ),
    "ocr": Target(ocr, "scans/*.py", "test_scans*"),
    "predictions": Target(predictions, "../*/dialects/*.py", "test_*dialects* test_markup*"),
}


def tree(text: str) -> etree._Element | None:
    with suppress(etree.XMLSyntaxError):
        return etree.fromstring(text.encode(), etree.XMLParser(recover=True, resolve_entities=False))
    return None


def strings(patterns: str, folder: Path) -> Iterator[str]:
    for path in sorted(path for pattern in patterns.split() for path in folder.glob(pattern) if path.is_file()):
        text = path.read_text(encoding="utf-8")
        nodes = ast.walk(ast.parse(text)) if path.suffix == ".py" else [ast.Constant(text)]
        for value in (node.value for node in nodes if isinstance(node, ast.Constant)):
            if isinstance(value, str | bytes):
                yield (value.encode(errors="ignore") if isinstance(value, str) else value).decode(errors="ignore")


def seeds(name: str, corpus: Path, rng: random.Random) -> list[str]:
    target = TARGETS[name]
    found = [text for text in strings(target.tests, ROOT / "tests") if len(text) > 8]
    if name == "ocr":
        return [form(SCANNED).decode().split("?>")[-1] for form in (scanning.hocr, scanning.alto, scanning.textract)]
    if name == "tex":
        pages = (path.read_text(encoding="utf-8") for path in sorted(corpus.glob("latexml/*.html")))
        found += [formula for page in pages for formula in re.findall('alttext="([^"]{20,})"', page)]
    for path in sorted(corpus.glob(target.corpus)) if target.corpus else ():
        root = (etree.HTML if path.suffix == ".html" else tree)(path.read_text(encoding="utf-8", errors="ignore"))
        parts = [each for each in root.iter(target.roots) if len(each)]
        texts = (etree.tostring(each, encoding="unicode") for each in rng.sample(parts, min(len(parts), 300)))
        found += [text for text in texts if len(text) < 6000]
    return found


class Mutator:
    def __init__(self, pool: Sequence[str], words: Sequence[str], rng: random.Random) -> None:
        self._pool, self._words, self._rng = pool, words, rng
        self._names = [word for word in words if re.fullmatch(r"[A-Za-z][\w-]*", word, re.ASCII)]

    def __call__(self) -> str:
        rng = self._rng
        text = rng.choice(self._pool)
        as_tree = text.startswith("<") and rng.random() < 0.7
        for _ in range(rng.choice((1, 1, 2, 4, 8, 16))):
            text = (self._as_tree if as_tree else self._as_text)(text)[:MOST_CHARACTERS]
        return text

    def _word(self) -> str:
        return self._rng.choice(ODD if self._rng.random() < 0.3 else self._words)

    def _as_text(self, text: str) -> str:
        rng, pieces = self._rng, _PIECE.findall(text)
        start = rng.randint(0, len(pieces))
        end = start + rng.choice((0, 1, 1, 2, 5, 20))
        head, cut, tail = map("".join, (pieces[:start], pieces[start:end], pieces[end:]))
        other = rng.choice(self._pool)
        # Long runs of one thing show what takes more than linear time.
        times = rng.choice((200, 5000)) if rng.random() < 0.02 else 2
        middles = ("", self._word(), cut + self._word(), cut * times, other, f"{cut}\n\n{other}\n\n", cut + other[-9:])
        return head + rng.choice(middles) + tail

    def _as_tree(self, text: str) -> str:
        rng, root = self._rng, tree(f"<root>{text}</root>")
        if root is None or not (elements := list(root.iterdescendants(etree.Element))):
            return text
        element, action = rng.choice(elements), rng.randrange(8)
        # lxml refuses control characters, bad names and an element inside itself.
        with suppress(ValueError):
            if action == 0:
                element.getparent().remove(element)
            elif action == 1:
                element.tag = rng.choice(self._names)
            elif action == 2:
                element.set(rng.choice([*element.attrib, "class", rng.choice(self._names)]), self._word())
            elif action == 3:
                element.text = self._word()
            elif action == 4:
                element[:], element.text = [], None
            elif action == 5:
                rng.choice(elements).append(rng.choice((element, deepcopy(element))))
            elif action == 6:
                element.attrib.pop(rng.choice([*element.attrib, "id"]), None)
            elif (other := tree(f"<root>{rng.choice(self._pool)}</root>")) is not None:
                element.extend(other)
        return etree.tostring(root, encoding="unicode").removeprefix("<root>").removesuffix("</root>")


class Hang(BaseException):
    """No parser can catch it by mistake."""


def _hang(*_: object) -> None:
    raise Hang


def fault_in(run: Callable[[str], None], text: str) -> str | None:
    """The kind of fault, and where it arose."""
    signal.signal(signal.SIGPROF, _hang)
    try:
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
        run(text)
    except PaperError:
        pass
    except (Exception, Hang) as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(str(ROOT))]
        last = next((frame for frame in reversed(frames) if frame.filename != __file__), frames[-1])
        return f"{type(error).__name__}-{Path(last.filename).stem}-{last.name.strip('<>')}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    failed = False
    for name in options.targets:
        rng, target = random.Random(options.seed), TARGETS[name]
        texts = strings(target.code, ROOT / "dataset_builder")
        words = {word for text in texts for word in text.split() if len(word) < 40}
        words |= {f"\\{word}" for word in words if word.isalpha()} if name == "tex" else set()
        mutate = Mutator(seeds(name, options.corpus, rng), sorted(words), rng)
        faults, count, end = Counter(), 0, time.process_time() + 60 * options.minutes
        while time.process_time() < end:
            count += 1
            if fault := fault_in(target.run, text := mutate()):
                if fault not in faults:
                    (options.folder / f"{name}-{fault}").write_bytes(text.encode())
                faults[fault] += 1
        print(f"{name}: {count:,} inputs in {options.minutes:g} minutes, faults: {dict(faults) or 'none'}", flush=True)
        failed |= bool(faults)
    sys.exit(failed)


if __name__ == "__main__":
    main()

"""Measure formulas against KaTeX: how many parse, and how many made from MathML agree with the publisher's TeX.

npm install --no-save katex
python benchmarks/formulas.py --katex node_modules/katex FOLDER...
"""

import json
import re
import subprocess
import time
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click
from lxml import etree
from lxml.etree import _Element as Element

from dataset_builder.markup.tex import read_tex
from dataset_builder.readers.formula import read_formula
from dataset_builder.readers.safe_xml import parse

# What the publishers' preambles define and KaTeX lacks, so that their TeX can serve as the answer.
PREAMBLE = r"\def\varvec{\boldsymbol}\def\upgamma{\gamma}\def\mbox{\text}"
SCRIPTS = {"msub": "_", "munder": "_", "msup": "^", "mover": "^", "msubsup": "_^", "munderover": "_^"}
LAYOUTS = {"mfrac", "mroot", "msqrt", "menclose"}
SAME_SYMBOL = str.maketrans({"∣": "|", "‖": "∥", "−": "-", "∗": "*", "ˉ": "‾", "→": "\u20d7", "ˆ": "^", "˜": "~"})


@dataclass(frozen=True)
class Source:
    mathml: Element | None
    tex: str | None
    display: bool


@dataclass(frozen=True)
class Rendering:
    mathml: str = ""
    error: str = ""


def jats_formulas(path: Path) -> list[Source]:
    root, _ = parse(path.read_bytes(), path.name)
    found = []
    for element in root.iter("math", "tex-math"):
        parent = element.getparent()
        assert parent is not None
        display = any(ancestor.tag == "disp-formula" for ancestor in element.iterancestors())
        if element.tag == "math":
            found.append(Source(element, parent.findtext("tex-math"), display))
        elif parent.find("math") is None:
            found.append(Source(None, element.text, display))
    return found


def latexml_formulas(path: Path) -> list[Source]:
    tree = etree.parse(path, etree.HTMLParser(encoding="utf-8"))
    return [Source(math, math.get("alttext"), math.get("display") == "block") for math in tree.iter("math")]


def render(katex: Path, formulas: Sequence[tuple[str, bool]]) -> list[Rendering]:
    command = ["node", str(Path(__file__).with_name("katex_check.js")), str(katex)]
    done = subprocess.run(command, input=json.dumps(formulas), capture_output=True, encoding="utf-8", check=True)
    return [Rendering(**result) for result in json.loads(done.stdout)]


def answer(tex: str) -> str:
    """The publisher's TeX with only its wrapping removed. The normaliser under test never sees it."""
    body = tex.rpartition(r"\begin{document}")[2].partition(r"\end{document}")[0].strip()
    body = re.sub(r"^(?:\$+|\\[(\[])+|(?:\$+|\\[)\]])+$", "", body)
    return PREAMBLE + re.sub(r"\*\{(\d+)\}\{?(\w)(?:\}(?=\}))?", lambda match: match[2] * int(match[1]), body)


def structure(element: Element) -> str:
    """Symbols and layout, without spacing, grouping or size. A script follows what it is attached to."""
    name = etree.QName(element).localname
    if name in ("annotation", "mphantom"):
        return ""
    if not len(element):
        text = re.sub(
            r"[\s\u200b\u2061-\u2064]", "", unicodedata.normalize("NFKC", (element.text or "").translate(SAME_SYMBOL))
        )
        font = element.get("mathvariant", "")
        font = "" if font in ("normal", "italic") else font.removesuffix("-italic")
        return "".join(f"<{font} {char}>" if font and char.isalnum() else char for char in text)
    parts = [structure(child) for child in element]
    if name in SCRIPTS:
        return parts[0] + "".join(
            f"{side}«{part}»" for side, part in zip(SCRIPTS[name], parts[1:], strict=True) if part
        )
    if name in LAYOUTS:
        arguments = parts if name in ("mfrac", "mroot") else ["".join(parts)]
        return name + "".join(f"«{part}»" for part in arguments)
    if name == "mtable":
        return "⏎".join(filter(None, parts))
    return ("⇥" if name == "mtr" and len(element.xpath("../*")) > 1 else "").join(filter(None, parts))


def shape(rendering: Rendering) -> str:
    return structure(etree.fromstring(rendering.mathml)) if rendering.mathml else rendering.error


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(1, whole):.2%})"


def report_parsing(katex: Path, sources: list[Source], *, misses: bool) -> None:
    read_tex.cache_clear()
    started = time.process_time()
    maths = [read_formula(source.mathml, source.tex, display=source.display) for source in sources]
    seconds = time.process_time() - started
    renderings = render(katex, [(math.tex, source.display) for math, source in zip(maths, sources, strict=True)])
    failed = [(math, result) for math, result in zip(maths, renderings, strict=True) if math.fault or result.error]
    click.echo(f"  parse in KaTeX, with no fault: {share(len(maths) - len(failed), len(maths))}")
    click.echo(f"  fail in KaTeX, with no fault: {sum(not math.fault for math, _ in failed)}")
    click.echo(f"  CPU time: {seconds:.3f} s")
    for math, result in failed if misses else ():
        click.echo(f"    {math.tex}\n      {math.fault or result.error}")


def report_agreement(katex: Path, sources: list[Source], *, misses: bool) -> None:
    pairs = [source for source in sources if source.mathml is not None and source.tex]
    answers = render(katex, [(answer(source.tex or ""), True) for source in pairs])
    usable = [(source, result) for source, result in zip(pairs, answers, strict=True) if not result.error]
    click.echo(f"  have both forms: {len(pairs)}, of which KaTeX reads the source's TeX in {len(usable)}")
    for label, maths in (
        (
            "from MathML alone",
            [read_formula(without_annotations(s.mathml), None, display=s.display) for s, _ in usable],
        ),
        ("normalised TeX", [read_formula(None, source.tex, display=source.display) for source, _ in usable]),
    ):
        ours = render(katex, [(math.tex, True) for math in maths])
        compared = [(math, got, wanted) for math, got, (_, wanted) in zip(maths, ours, usable, strict=True)]
        wrong = [(math, got, wanted) for math, got, wanted in compared if shape(got) != shape(wanted)]
        click.echo(f"  {label} agrees: {share(len(usable) - len(wrong), len(usable))}")
        for math, got, wanted in wrong if misses else ():
            click.echo(f"    {math.tex}\n      got    {shape(got)}\n      wanted {shape(wanted)}")


def without_annotations(mathml: Element | None) -> Element | None:
    if mathml is not None:
        etree.strip_elements(mathml, "annotation", "annotation-xml", with_tail=False)
    return mathml


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--katex", required=True, type=click.Path(exists=True, path_type=Path), help="npm's katex folder.")
@click.option("--misses", is_flag=True, help="Print each formula that fails.")
def main(folders: tuple[Path, ...], katex: Path, misses: bool) -> None:
    paths = sorted(path for folder in folders for path in folder.rglob("*"))
    corpora = {
        "JATS": [source for path in paths if path.suffix in (".xml", ".nxml") for source in jats_formulas(path)],
        "LaTeXML": [source for path in paths if path.suffix == ".html" for source in latexml_formulas(path)],
    }
    for name, sources in corpora.items():
        if sources:
            click.echo(name)
            report_parsing(katex, sources, misses=misses)
            report_agreement(katex, sources, misses=misses)


if __name__ == "__main__":
    main()

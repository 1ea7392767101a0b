"""Made-up papers whose page breaks are chosen here, with their JATS source and the label that each page should get."""

import gettext
import random
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from html import escape
from itertools import groupby
from pathlib import Path

_PUNCTUATION = {
    "hi": (",", "।", "(", ")"),
    "zh": ("，", "。", "（", "）"),
    "ru": (",", ".", "«", "»"),
    "ar": ("،", ".", "(", ")"),
}
LANGUAGES = tuple(_PUNCTUATION)
_WORD = {"hi": "[अ-ह][ँ-्]*", "zh": "[一-鿿]{1,2}", "ru": r"\b[а-яё]+", "ar": "[ء-غف-ي][ء-غف-ْ]+"}
_OWN_DIGITS = {"hi": "०१२३४५६७८९", "ar": "٠١٢٣٤٥٦٧٨٩"}
_LATIN = ("GPS", "Python", "Monte Carlo", "DNA", "Landsat 8", "pH", "open source software", "COVID-19")
_INLINE = ("x_{%d}", "a+b=%d", r"\alpha<%d", "n^{%d}", "f(t)=%d")
_DISPLAYED = (r"y=\frac{a+%d}{b}+c^{2}", r"E=\sum_{i=1}^{n}w_{i}x_{i}+%d", r"u(t)=\beta t^{2}-%dt")


@dataclass(frozen=True)
class Run:
    text: str
    kind: str = "word"
    """Or `bold`, `latin`, `maths`, `number`, or `plain` for spaces and punctuation."""


Runs = tuple[Run, ...]


@dataclass(frozen=True)
class Item:
    kind: str
    """`title`, `heading`, `paragraph`, `formula`, `table`, or `rest` for the part of a paragraph after a page break."""
    runs: Runs
    number: str = ""
    rows: tuple[tuple[Runs, ...], ...] = ()
    joint: str = ""
    """The space, if any, at which the page broke."""


@dataclass(frozen=True)
class Paper:
    language: str
    pages: tuple[tuple[Item, ...], ...]

    def labels(self) -> list[str]:
        floats_last = (sorted(page, key=lambda item: item.kind == "table") for page in self.pages)
        return ["\n\n".join(map(_label, page)) for page in floats_last]

    def jats(self) -> bytes:
        items: list[Item] = []
        for item in (item for page in self.pages for item in page):
            if item.kind == "rest":
                items[-1] = replace(items[-1], runs=(*items[-1].runs, Run(item.joint, "plain"), *item.runs))
            else:
                items.append(item)
        title = f"<title-group><article-title>{_xml(items[0].runs)}</article-title></title-group>"
        body = "".join(map(_jats, items[1:])).removeprefix("</sec>") + "</sec>"
        front = f"<front><article-meta>{title}</article-meta></front>"
        return f'<article xml:lang="{self.language}">{front}<body>{body}</body></article>'.encode()


def spell(runs: Iterable[Run], forms: dict[str, Callable[[str], str]], other: Callable[[str], str] = str) -> str:
    """Write each stretch of runs of one kind in its form."""
    stretches = ((kind, "".join(run.text for run in group)) for kind, group in groupby(runs, lambda run: run.kind))
    return "".join(forms.get(kind, other)(text) for kind, text in stretches)


def _markup(runs: Runs) -> str:
    text = spell(runs, {"bold": "**{}**".format, "maths": r"\({}\)".format})
    return text.replace("** **", " ").replace("****", "")


def _label(item: Item) -> str:
    text = _markup(item.runs)
    match item.kind:
        case "title":
            return f"# {text}"
        case "heading":
            return f"## {item.number} {text}"
        case "formula":
            return rf"\[{item.runs[0].text} \tag{{{item.number}}}\]"
        case "table":
            head, *rows = (" & ".join(map(_markup, row)) + r" \\" for row in item.rows)
            grid = (r"\begin{tabular}{l l l l}", r"\hline", head, r"\hline", *rows, r"\hline", r"\end{tabular}")
            return "\n".join((r"\begin{table}", *grid, r"\end{table}", f"{item.number} {text}"))
    return text


def _xml(runs: Runs) -> str:
    def maths(tex: str) -> str:
        return f"<inline-formula><tex-math>{escape(tex)}</tex-math></inline-formula>"

    return spell(runs, {"bold": "<bold>{}</bold>".format, "maths": maths}, escape)


def _jats(item: Item) -> str:
    label, text = f"<label>{item.number}</label>", _xml(item.runs)
    match item.kind:
        case "heading":
            return f"</sec><sec>{label}<title>{text}</title>"
        case "formula":
            return f"<disp-formula>{label}<tex-math>{escape(item.runs[0].text)}</tex-math></disp-formula>"
        case "table":
            head, *rows = (f"<tr>{''.join(f'<td>{_xml(cell)}</td>' for cell in row)}</tr>" for row in item.rows)
            table = f'<table frame="hsides" rules="groups"><thead>{head}</thead><tbody>{"".join(rows)}</tbody></table>'
            return f"<table-wrap>{label}<caption><p>{text}</p></caption>{table}</table-wrap>"
    return f"<p>{text}</p>"


def read_words(language: str, text: int) -> list[str]:
    """The word for "Table", then the words of a dozen sentences."""
    return (Path(__file__).with_name("texts") / f"{language}-{text}.txt").read_text(encoding="utf-8").split()


def translated_words(language: str) -> list[str]:
    """The same from GTK's translations, which Chromium's package installs: real spelling, and many rare words."""
    catalogue = gettext.translation(
        "gtk30-properties", "/usr/share/locale", ["zh_CN" if language == "zh" else language]
    )
    text = unicodedata.normalize("NFC", " ".join(catalogue._catalog.values()))
    return [read_words(language, 1)[0], *re.findall(_WORD[language], text)]


class Author:
    """Draws words at random, so that no passage repeats."""

    def __init__(self, language: str, words: Sequence[str], seed: object) -> None:
        self.language, self.rng = language, random.Random(f"{language} {seed}")
        self.table_word, *self.words = words
        self.space = Run("" if language == "zh" else " ", "plain")

    def paper(self, pages: int, sentences: int = 4) -> Paper:
        """Every page but the last ends inside a paragraph of about so many sentences."""
        laid_out, opening = [], Item("title", self._phrase(5))
        for number in range(1, pages + 1):
            page = [opening, Item("heading", self._phrase(3), str(number)), self._paragraph(sentences)]
            formula = Run(self.rng.choice(_DISPLAYED) % self.rng.randrange(2, 99), "maths")
            page += Item("formula", (formula,), str(number)), self._paragraph(sentences)
            page += [] if number % 2 else [self._table(number // 2)]
            last = self._paragraph(2 * sentences)
            if number < pages:
                last, opening = self._broken(last)
            laid_out.append((*page, last))
        return Paper(self.language, tuple(laid_out))

    def _broken(self, item: Item) -> tuple[Item, Item]:
        runs = item.runs
        spaces = [at for at in range(1, len(runs) - 1) if runs[at] is self.space and runs[at + 1].kind == "word"]
        at = self.rng.choice(spaces[1:])
        return replace(item, runs=runs[:at]), Item("rest", runs[at + 1 :], joint=self.space.text)

    def _joined(self, parts: Iterable[Runs]) -> Runs:
        return tuple(run for part in parts for run in (self.space, *part))[1:]

    def _phrase(self, length: int) -> Runs:
        first, *rest = self.rng.choices(self.words, k=length)
        return self._joined((Run(word),) for word in (first.capitalize(), *rest))

    def _number(self) -> Run:
        whole = str(self.rng.randrange(2, 2030))
        own = whole.translate(str.maketrans("0123456789", _OWN_DIGITS.get(self.language, "0123456789")))
        return Run(self.rng.choice((whole, own, f"{whole[:2]}.{self.rng.randrange(100)}")), "number")

    def _paragraph(self, sentences: int) -> Item:
        return Item("paragraph", self._joined(self._sentence() for _ in range(sentences)))

    def _sentence(self) -> Runs:
        rng = self.rng
        comma, stop, opening, closing = (Run(mark, "plain") for mark in _PUNCTUATION[self.language])
        parts = [self._phrase(2)]
        for _ in range(rng.randrange(3, 7)):
            word, latin = Run(rng.choice(self.words)), Run(rng.choice(_LATIN), "latin")
            maths = Run(rng.choice(_INLINE) % rng.randrange(2, 30), "maths")
            specials = [(word, comma), (self._number(),), (latin,), (maths,), (replace(word, kind="bold"),)]
            specials += (opening, word, closing), (opening, latin, closing), (maths, comma), (latin, comma)
            parts.append(rng.choice(specials) if rng.random() < 0.5 else (word,))
            parts += ((Run(word),) for word in rng.choices(self.words, k=rng.choice((0, 1, 1, 1, 2, 2, 2, 2))))
        return (*self._joined([*parts, (Run(rng.choice(self.words)),)]), stop)

    def _table(self, number: int) -> Item:
        rows = [tuple(self._phrase(1) for _ in range(4))]
        for _ in range(4):
            last = self.rng.choice((Run(self.rng.choice(_LATIN[:4]), "latin"), Run(f"x_{{{len(rows)}}}", "maths")))
            rows.append((self._phrase(2), (self._number(),), (self._number(),), (last,)))
        return Item("table", self._phrase(6), f"{self.table_word} {number}", tuple(rows))


DAMAGES = ("word changed", "word dropped", "word added", "letter changed", "letter dropped", "number changed")


def damaged(paper: Paper, kind: str, rng: random.Random) -> Paper:
    """The paper with one fault in a paragraph of every page."""
    words = [run for page in paper.pages for item in page for run in item.runs if run.kind == "word"]
    space = Run("" if paper.language == "zh" else " ", "plain")
    pages = []
    for page in paper.pages:
        places = [
            (index, at)
            for index, item in enumerate(page)
            for at, run in enumerate(item.runs[:-1] if item.kind == "paragraph" else ())
            if (run.text.isdecimal() if kind == "number changed" else run.kind == "word" and len(run.text) > 1)
        ]
        if not places:
            pages.append(page)
            continue
        index, at = rng.choice(places)
        runs, text = page[index].runs, page[index].runs[at].text
        other = rng.choice([word for word in words if word.text != text])
        cut = rng.randrange(len(text))
        letter = rng.choice([c for word in words for c in word.text if c.casefold() != text[cut].casefold()])
        new = {
            "word changed": (other,),
            "word dropped": (),
            "word added": (other, space, runs[at]),
            "letter changed": (Run(text[:cut] + letter + text[cut + 1 :]),),
            "letter dropped": (Run(text[:cut] + text[cut + 1 :]),),
            "number changed": (Run(text[1:] + text[0] * 2, "number"),),
        }[kind]
        item = replace(page[index], runs=(*runs[:at], *new, *runs[at + 1 :]))
        pages.append((*page[:index], item, *page[index + 1 :]))
    return replace(paper, pages=tuple(pages))

"""Give each reference its prediction from every system, page by page or document by document."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import unquote

from dataset_builder.errors import TorroneError
from dataset_builder.results import Reason
from evaluation.inputs import Item, Texts, listed

LOOPING = "looping"
"""The status by which a row of predictions reports a loop."""


@dataclass(frozen=True, slots=True)
class Matched:
    unit: str
    """`page` or `document`."""
    references: Sequence[Item]
    predictions: Sequence[Sequence[Item | None]]
    """For each system, one for each reference."""
    unmatched: Sequence[Sequence[str]]
    """For each system, the predictions that have no reference."""
    left_out: dict[str, list[str]]
    """References that are not scored, by cause."""


def match(systems: Sequence[Texts], references: Texts, max_from_pdf: float = 1.0) -> Matched:
    """If any side has whole documents where another has pages, all pages are joined into documents."""
    if max_from_pdf < 1 and references.dataset is None:
        raise TorroneError(f"{references.name}: only a dataset records how much of its text came from the PDF")
    systems = [_with_excerpts_as_pages(system, references) for system in systems]
    joined = any(
        _holds_documents(one, other) for each in systems for one, other in ((each, references), (references, each))
    )
    sides = [side.items for side in (references, *systems)]
    if joined:
        sides = [_documents(side, [references, *systems]) for side in (references, *systems)]
    wanted = sorted(sides[0], key=lambda item: (item.doc, item.page or 0))
    causes = {
        "they have rejected pages, which a whole document's prediction would be charged for": [
            item.name for item in wanted if joined and _lacks_pages(references, item.doc)
        ],
        f"over {max_from_pdf:.0%} of their text came from the PDF's text layer": [
            item.name for item in wanted if item.from_pdf > max_from_pdf
        ],
    }
    left_out = {cause: names for cause, names in causes.items() if names}
    known, dropped = {item.name for item in wanted}, {name for names in left_out.values() for name in names}
    if not (wanted := [item for item in wanted if item.name not in dropped]):
        raise TorroneError(f"{references.name}: all references are left out, since {' or '.join(left_out)}")
    by_name = [{item.name: item for item in side} for side in sides[1:]]
    for system, items in zip(systems, by_name, strict=True):
        if known.isdisjoint(items):
            raise TorroneError(
                f"{system.name}: no name matches a reference. It has {listed(list(items)[:3])}; "
                f"{references.name} has {listed([item.name for item in wanted[:3]])}"
            )
    return Matched(
        "document" if any(item.page is None for item in wanted) else "page",
        wanted,
        [[items.get(item.name) for item in wanted] for items in by_name],
        [sorted(items.keys() - known) for items in by_name],
        left_out,
    )


def _with_excerpts_as_pages(system: Texts, references: Texts) -> Texts:
    """The only page of `paper-3.pdf`, as a benchmark is exported, is page 3 of `paper`."""
    pages = {item.name: item for item in references.items if item.page is not None}
    lengths, own = Counter(item.doc for item in system.items), {item.name for item in system.items}

    def placed(item: Item) -> Item:
        page = pages.get(Item(unquote(item.doc), None, "").name)
        is_excerpt = page and item.page == lengths[item.doc] == 1 and item.name not in pages and page.name not in own
        return replace(item, doc=page.doc, page=page.page) if page and is_excerpt else item

    return replace(system, items=list(map(placed, system.items)))


def _holds_documents(texts: Texts, other: Texts) -> bool:
    """Whether more of its names are those of the other's documents than of the other's pages."""
    names = {item.name for item in texts.items}
    documents = {replace(item, page=None).name for item in other.items if item.page is not None}
    return len(names & documents) > len(names & {item.name for item in other.items})


def _documents(texts: Texts, sides: Sequence[Texts]) -> list[Item]:
    # A file named `report-2` reads as a page, but is a whole document if another side has its pages.
    if any(_holds_documents(texts, other) for other in sides):
        return [replace(item, doc=item.name, page=None) for item in texts.items]
    pages = defaultdict(list)
    for item in sorted(texts.items, key=lambda item: item.page or 0):
        pages[item.doc].append(item)
    return [_joined(doc, items) for doc, items in pages.items()]


def _joined(doc: str, pages: Sequence[Item]) -> Item:
    markup = "\n\n".join(page.markup for page in pages)
    status = LOOPING if any(page.status == LOOPING for page in pages) else None
    from_pdf = sum(page.from_pdf * len(page.markup) for page in pages) / max(1, len(markup))
    return Item(doc, None, markup, status, from_pdf=from_pdf)


def _lacks_pages(references: Texts, doc: str) -> bool:
    dataset = references.dataset
    if dataset is None or dataset.header is None:
        return False
    return any(page.reason not in (None, Reason.BLANK) for page in dataset.pages(doc))

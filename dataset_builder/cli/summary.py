"""The closing summary of a build."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from dataset_builder.results import ADVICE, Reason
from dataset_builder.terminal import counted, printable

if TYPE_CHECKING:
    from dataset_builder.build import Summary
    from dataset_builder.store.records import Totals

_MAX_LISTED = 20


def print_totals(totals: Totals) -> None:
    documents = counted(totals.documents.get("built", 0), "document")
    share = totals.kept / max(1, totals.pages)
    click.echo(f"Kept {totals.kept:,} of {counted(totals.pages, 'page')} ({share:.1%}) from {documents}")
    click.echo("  " + ", ".join(f"{split} {count:,}" for split, count in totals.splits.items()))
    rejected = sorted(totals.rejected.items(), key=lambda item: (-item[1], item[0]))
    if rejected:
        click.echo("\nRejected pages")
    width = max((len(reason) for reason, _ in rejected), default=0)
    for reason, count in rejected:
        click.echo(f"  {count:>{len(f'{rejected[0][1]:,}')},}  {reason:<{width}}  {ADVICE[Reason(reason)]}")


def print_summary(summary: Summary) -> None:
    print_totals(summary.totals)
    _list("Failed inputs", [f"{each.doc} ({each.reason}): {each.message}" for each in summary.failed])
    _list("Typeset in spite of errors", [f"{each.doc}: {each.message}" for each in summary.flawed])
    unpaired = [f"{each.doc}: {each.message}" for each in summary.unpaired]
    _list("Inputs without a partner", unpaired + [f"{pdf}: no source has this name" for pdf in summary.spare_pdfs])
    _list("Duplicates, left out", [f"{each.doc}: {each.message}" for each in summary.duplicates])
    _list("Renamed, since another source has the name", [f"{doc}: {path}" for path, doc in summary.renamed])
    if summary.reused:
        click.echo(f"\nAlready up to date: {summary.reused:,} of {counted(summary.papers, 'input')}")


def _list(title: str, lines: Sequence[str]) -> None:
    if lines:
        click.echo(f"\n{title}: {len(lines):,}")
    for line in lines[:_MAX_LISTED]:
        click.echo(f"  {printable(line)}")
    if len(lines) > _MAX_LISTED:
        click.echo(f"  and {len(lines) - _MAX_LISTED:,} more; see documents.jsonl")

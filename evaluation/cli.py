"""`torrone evaluate`."""

from pathlib import Path

import click

from dataset_builder.store.records import SPLITS
from dataset_builder.terminal import progress_bar, say
from evaluation.measures import BASELINE_MAX_FROM_PDF, PROTOCOLS, Protocol, Settings


@click.command("evaluate", context_settings={"show_default": True})
@click.argument(
    "inputs", metavar="PREDICTIONS... REFERENCES", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)
)
@click.option("--protocol", type=click.Choice(PROTOCOLS), default="fair", help="`nougat` is the paper's.")
@click.option("--format", "format_", type=click.Choice(["table", "json", "csv", "latex"]), default="table")
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@click.option("--split", type=click.Choice(SPLITS), help="Only this split of a dataset.")
@click.option("--baseline", is_flag=True, help="Also score the text layer of a dataset's PDFs.")
@click.option("--pdfs", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Where the PDFs are now.")
@click.option(
    "--max-from-pdf",
    metavar="SHARE",
    type=click.FloatRange(0, 1),
    help=f"Most text that a reference took from the PDF.  [default: 1, or {BASELINE_MAX_FROM_PDF} with --baseline]",
)
@click.option("--wordnet", is_flag=True, help="METEOR also matches synonyms. Needs NLTK's WordNet data.")
@click.option("--resamples", metavar="N", type=click.IntRange(1), default=1000, help="For intervals and tests.")
@click.option("--seed", metavar="N", type=click.IntRange(0), default=0)
@click.option("--report", metavar="DIR", type=Path, help="Write the worst pages here, to see in a browser.")
@click.option("--worst", metavar="N", type=click.IntRange(1), default=100, help="Pages of each system in the report.")
@click.option("--workers", metavar="N", type=click.IntRange(1), help="Processes that score.  [default: all cores]")
def command(
    inputs: tuple[Path, ...],
    protocol: Protocol,
    format_: str,
    as_json: bool,
    split: str | None,
    baseline: bool,
    pdfs: Path | None,
    max_from_pdf: float | None,
    wordnet: bool,
    resamples: int,
    seed: int,
    report: Path | None,
    worst: int,
    workers: int | None,
) -> None:
    """Score PREDICTIONS against REFERENCES by text, maths and tables. Later systems are tested against the first.

    Each is a dataset, a folder that `torrone convert` wrote, JSON Lines with doc, page and markdown, or a folder of
    .mmd, .md or .txt files named DOC-PAGE or DOC. A file of Nougat's results stands alone, and so may a dataset with
    --baseline.
    """
    from dataset_builder.report.site import check_output
    from evaluation.evaluate import evaluate
    from evaluation.formats import FORMATS

    if report:
        check_output(report)
    settings = Settings(protocol=protocol, wordnet=wordnet, max_from_pdf=max_from_pdf, resamples=resamples, seed=seed)
    predictions, references = (inputs[:-1], inputs[-1]) if baseline or len(inputs) > 1 else (inputs, None)
    with progress_bar("scored") as progress:
        evaluation = evaluate(
            predictions,
            references,
            settings,
            split=split,
            baseline=baseline,
            pdfs=pdfs,
            workers=workers,
            progress=progress,
        )
    for warning in evaluation.warnings():
        say(f"Warning: {warning}")
    click.echo(FORMATS["json" if as_json else format_](evaluation))
    if report:
        from evaluation.report import write_report

        say(f"The worst {evaluation.unit}s are in {write_report(evaluation, report, worst)}")

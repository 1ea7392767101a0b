"""`torrone index`."""

from pathlib import Path

import click


@click.command("index")
@click.argument("dataset", type=click.Path(exists=True, file_okay=False, path_type=Path))
def command(dataset: Path) -> None:
    """Write the indexes of a DATASET that was built in shards, or whose build was cut short."""
    from dataset_builder.cli.summary import print_totals
    from dataset_builder.store.index import index_dataset

    totals = index_dataset(dataset)
    print_totals(totals)
    if left_out := [f"{status} {count:,}" for status, count in sorted(totals.documents.items()) if status != "built"]:
        click.echo(f"\nOther inputs, listed in documents.jsonl: {', '.join(left_out)}")

"""`torrone train`."""

from pathlib import Path
from typing import Any, get_args

import click

from dataset_builder.terminal import say
from model.cli.options import quieten_libraries
from model.families.checkpoint import require_extra
from model.training.config import PresetName, make_config, read_settings

_EXISTING = click.Path(exists=True, path_type=Path)


def _numbers(context: click.Context, option: click.Parameter, text: str | None) -> list[float] | None:
    return None if text is None else [click.FLOAT(part, option, context) for part in text.split(",")]


@click.command("train")
@click.argument("datasets", metavar="DATASET...", nargs=-1, required=True, type=_EXISTING)
@click.option("-o", "--output", metavar="RUN", type=Path, required=True, help="The run's folder.")
@click.option("--preset", type=click.Choice(get_args(PresetName)), help="A new Nougat network.  [default: small]")
@click.option("--from", "model", metavar="MODEL", help="Fine-tune this hub name or folder instead.")
@click.option("--config", metavar="FILE", type=_EXISTING, help="Settings in TOML. Options override them.")
@click.option("--max-steps", metavar="N", type=click.IntRange(1), help="Updates in all.  [default: 3 epochs]")
@click.option("--encoder", metavar="MODEL", help="A pretrained Swin for the preset's encoder.")
@click.option("--tokenizer", metavar="DIR", help="One made by `torrone tokenizer`.")
@click.option("--weights", metavar="A,B,...", callback=_numbers, help="Each DATASET's share.  [default: its size]")
@click.option("--validation", metavar="DATASET", multiple=True, type=_EXISTING, help="Validate on this instead.")
def command(
    datasets: tuple[Path, ...], output: Path, config: Path | None, validation: tuple[Path, ...], **options: Any
) -> None:
    """Train a model, and leave it in RUN for `torrone convert -m RUN`.

    A DATASET is a built dataset, an index (also one made by Nougat), or a folder of images with .mmd files of the same
    names. The same command goes on after an interruption.
    """
    settings = read_settings(config) if config else {}
    if options["preset"] or options["model"]:
        for key in ("preset", "model", *(["encoder"] if options["model"] else [])):
            settings.pop(key, None)
    settings |= {key: value for key, value in options.items() if value is not None}
    make_config(settings)
    require_extra("train", "torch", "transformers", "accelerate", "peft", "tensorboard")
    quieten_libraries()
    from model.training.train import train

    try:
        train(datasets, output, settings, validation=validation, report=say)
    except (OSError, KeyboardInterrupt) as error:
        error.add_note(f"The same command goes on from the last checkpoint in {output}.")
        raise

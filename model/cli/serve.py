"""`torrone serve`."""

import click

from dataset_builder.terminal import say
from model.cli.options import model_options, quieten_libraries
from model.settings import Checks, Precision, ServerLimits

_USUAL = ServerLimits()


@click.command("serve", context_settings={"show_default": True})
@click.option("--host", metavar="ADDRESS", default="127.0.0.1", help="There is no authentication.")
@click.option("--port", metavar="N", type=click.IntRange(0, 65535), default=8503, help="0 takes a free one.")
@click.option("--max-upload", metavar="MB", type=click.IntRange(1), default=_USUAL.upload_megabytes)
@click.option("--max-queue", metavar="N", type=click.IntRange(1), default=_USUAL.queue, help="Requests at once.")
@model_options
def command(
    host: str,
    port: int,
    max_upload: int,
    max_queue: int,
    model: str,
    batch_size: int | None,
    device: str,
    precision: Precision,
    max_tokens: int | None,
    no_loop_check: bool,
    no_text_check: bool,
) -> None:
    """Convert uploads over HTTP: POST a PDF or an image to /predict/ as the multipart field `file`."""
    quieten_libraries()
    from model.families.checkpoint import require_extra

    require_extra("serve", "torch", "transformers", "fastapi", "uvicorn", "python_multipart")
    from model.server import create_app, listen, serve

    # A port that is taken is found before the model is downloaded.
    with listen(host, port) as listener:
        from model.families.loading import load_model

        limits = ServerLimits(upload_megabytes=max_upload, queue=max_queue)
        checks = Checks(max_tokens=max_tokens, loops=not no_loop_check, text_layer=not no_text_check)
        app = create_app(load_model(model, device, precision), limits, checks, batch_size)
        say(f"Listening on http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        serve(app, listener)

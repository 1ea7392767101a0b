"""An HTTP server that answers Nougat's `POST /predict/`."""

import asyncio
import shutil
import socket
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import uvicorn
from fastapi import FastAPI, HTTPException, Query, Request, UploadFile
from fastapi.concurrency import iterate_in_threadpool, run_in_threadpool
from fastapi.responses import JSONResponse, Response
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dataset_builder.errors import PaperError, TorroneError
from dataset_builder.files import MEGABYTE
from dataset_builder.images import is_image
from model.inputs.reader import PageReader
from model.interface import PageModel
from model.outputs import as_text
from model.pages import Page, convert_pages, failed_page
from model.results import Prediction
from model.settings import Checks, Format, ServerLimits

_PageNumber = Annotated[int | None, Query(ge=1)]


def create_app(
    model: PageModel, limits: ServerLimits | None = None, checks: Checks | None = None, batch_size: int | None = None
) -> FastAPI:
    # The interactive pages would load their scripts from another site.
    app = FastAPI(title="Torrone", docs_url=None, redoc_url=None)
    queue = _Queue(limits or ServerLimits())
    app.add_middleware(_Admission, queue=queue)
    model_turn = asyncio.Lock()

    @app.get("/")
    @app.get("/health")
    async def health() -> dict[str, str | int]:
        return {"status": "ok", "queue": queue.length}

    @app.post("/predict/")
    async def predict(
        request: Request, file: UploadFile, start: _PageNumber = None, stop: _PageNumber = None, format: Format = "mmd"
    ) -> Response:
        """The markup of pages `start` to `stop`, both included, as a JSON string."""
        name = file.filename or "upload"
        predictions = []
        with TemporaryDirectory() as folder, PageReader() as reader:
            path = Path(folder, "upload.png" if is_image(name) else "upload.pdf")
            with path.open("wb") as copy:
                await run_in_threadpool(shutil.copyfileobj, file.file, copy)
            numbers = _chosen(await run_in_threadpool(reader.count, path, name), start or 1, stop, name)
            async with model_turn:
                results = iterate_in_threadpool(convert_upload(reader, path, name, numbers))
                # Nobody waits for the pages of a client that has gone.
                while not await request.is_disconnected() and (prediction := await anext(results, None)):
                    predictions.append(prediction)
        return _answer(sorted(predictions, key=lambda each: each.page), format)

    def convert_upload(reader: PageReader, path: Path, name: str, numbers: range) -> Iterator[Prediction]:
        doc = Path(name).stem
        unreadable: list[Prediction] = []

        def pages() -> Iterator[Page]:
            for number in numbers:
                try:
                    yield Page(doc, number, reader.read(path, name, number, model.traits.dpi))
                except PaperError as error:
                    if len(unreadable) == len(numbers) - 1:
                        raise
                    unreadable.append(failed_page(doc, number, str(error)))

        yield from (prediction for _, prediction in convert_pages(model, pages(), checks, batch_size))
        yield from unreadable

    @app.exception_handler(PaperError)
    async def refuse(_: Request, error: PaperError) -> Response:
        return JSONResponse({"detail": str(error), "reason": error.reason}, 413 if error.reason == "too_large" else 422)

    return app


def listen(host: str = "127.0.0.1", port: int = 8503) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise TorroneError(f"cannot listen on {host}, port {port}: {error.strerror}") from error


def serve(app: FastAPI, listener: socket.socket) -> None:
    """Answer requests until the process is interrupted."""
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def _chosen(count: int, start: int, stop: int | None, name: str) -> range:
    if stop is not None and stop < start:
        raise PaperError("bad_range", f"stop ({stop}) lies before start ({start})")
    if start > count:
        raise PaperError("bad_range", f"{name}: it ends at page {count}, before start ({start})")
    return range(start, min(stop or count, count) + 1)


def _answer(predictions: list[Prediction], format: Format) -> Response:
    failed = [each.page for each in predictions if each.reason]
    headers = {"X-Failed-Pages": str(len(failed))}
    text = "".join(as_text(predictions, format))
    if format == "jsonl":
        return Response(text, headers=headers, media_type="application/jsonl")
    return JSONResponse(text.rstrip("\n"), headers=headers)


class _Queue:
    def __init__(self, limits: ServerLimits) -> None:
        self.limits = limits
        self.length = 0


class _Admission:
    """Applies the limits before an upload is read, which FastAPI does ahead of any handler."""

    def __init__(self, app: ASGIApp, queue: _Queue) -> None:
        self._app, self._queue, self._limits = app, queue, queue.limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            return await self._app(scope, receive, send)
        if self._queue.length >= self._limits.queue:
            detail = f"the queue is at its limit of {self._limits.queue}; try again later"
            return await JSONResponse({"detail": detail}, 503, {"Retry-After": "30"})(scope, receive, send)
        self._queue.length += 1
        try:
            return await self._app(scope, self._limited(scope, receive), send)
        finally:
            self._queue.length -= 1

    def _limited(self, scope: Scope, receive: Receive) -> Receive:
        declared = int(Headers(scope=scope).get("content-length", 0))
        deadline: float | None = asyncio.get_running_loop().time() + self._limits.upload_seconds
        received = 0

        def check(size: int) -> None:
            if size > self._limits.upload_megabytes * MEGABYTE:
                raise HTTPException(413, f"the upload is over the limit of {self._limits.upload_megabytes} MB")

        async def limited() -> Message:
            nonlocal received, deadline
            check(declared)
            try:
                async with asyncio.timeout_at(deadline):
                    message = await receive()
            except TimeoutError as error:
                raise HTTPException(408, f"the upload took over {self._limits.upload_seconds:g} seconds") from error
            received += len(message.get("body", b""))
            check(received)
            if not message.get("more_body"):
                deadline = None
            return message

        return limited

"""Page ranges such as `1-4,7,10-`."""

import re
from collections.abc import Iterable

from dataset_builder.errors import TorroneError

_RANGE = re.compile(r"([0-9]{1,9})(?:(-)([0-9]{1,9})?)?")


class PageRanges:
    """Pages count from 1, and a range includes both ends. None stands for every page."""

    def __init__(self, text: str | None = None) -> None:
        self.text = "1-" if text is None else text
        self._bounds: list[tuple[int, int | None]] = []
        for part in self.text.replace(" ", "").split(","):
            match = _RANGE.fullmatch(part)
            if match is None or not 1 <= int(match[1]) <= int(match[3] or match[1]):
                raise TorroneError(f"pages '{text}': expected rising ranges that count from 1, such as 1-4,7,10-")
            self._bounds.append((int(match[1]), None if match[2] and not match[3] else int(match[3] or match[1])))

    def among(self, pages: Iterable[int]) -> list[int]:
        return [page for page in pages if any(first <= page <= (last or page) for first, last in self._bounds)]

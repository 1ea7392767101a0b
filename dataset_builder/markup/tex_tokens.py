"""TeX's tokens, with aliases already in their one spelling."""

import re

from dataset_builder.markup.tex_symbols import ALIASES, INVISIBLE, LENGTH, nearest_space

END = ""
_TOKEN = re.compile(r"(\\[A-Za-z]+)[ \t\r\n]*|%[^\n]*\s*|(\\.|[ \t\r\n]+|.)", re.DOTALL)
_LENGTH = re.compile(rf"\s*{LENGTH}(?:\s*(?:plus|minus)\s*[-\d.]+\s*(?:fil+|[a-z]{{2}}))*")
_LONGEST_LENGTH = 64


class Tokens:
    """A cursor that records the first fault and goes on, so that a bad formula still has a spelling."""

    def __init__(self, tex: str) -> None:
        found = (word or other for word, other in _TOKEN.findall(tex))
        self._tokens = [
            " " if token[0] in " \t\r\n" else ALIASES.get(token, token)
            for token in found
            if token and token not in INVISIBLE
        ]
        self._tokens.reverse()
        self.fault: str | None = None

    def fail(self, fault: str) -> None:
        self.fault = self.fault or fault

    def count(self, token: str) -> int:
        return self._tokens.count(token)

    def next(self) -> str:
        return self._tokens.pop() if self._tokens else END

    def put_back(self, token: str) -> None:
        if token:
            self._tokens.append(token)

    def peek(self) -> str:
        """The next token that is not a space."""
        tokens = self._tokens
        while tokens and tokens[-1] == " ":
            tokens.pop()
        return tokens[-1] if tokens else END

    def take(self) -> str:
        self.peek()
        return self.next()

    def accept(self, token: str) -> bool:
        return self.peek() == token and bool(self.next())

    def verbatim(self) -> str:
        """An argument that is a name or a setting, not something printed."""
        if not self.accept("{"):
            return self.take()
        parts: list[str] = []
        depth = 1
        while token := self.next():
            depth += (token == "{") - (token == "}")
            if not depth:
                return "".join(parts)
            parts.append(token)
        self.fail("unbalanced braces")
        return "".join(parts)

    def skip_option(self, pattern: str) -> None:
        """Drop a bracketed setting. Any other bracket is part of the formula."""
        if self.peek() == "[":
            self._consume(re.compile(rf"\[\s*(?:{pattern})\s*\]"))

    def space(self) -> str:
        """The spacing command nearest to the length that follows."""
        match = _LENGTH.match(self.verbatim()) if self.peek() == "{" else self._consume(_LENGTH)
        return nearest_space(match[1], match[2]) if match else "\\ "

    def _consume(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match("".join(self._tokens[:-_LONGEST_LENGTH:-1]))
        left = match.end() if match else 0
        while left > 0:
            left -= len(self.next())
        return match

"""Run programs in a temporary folder, with no access to the user's files or the network, until a deadline."""

import os
import resource
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from dataset_builder.errors import PaperError
from dataset_builder.files import MAX_PDF_BYTES, MAX_UNPACKED_BYTES, MEGABYTE
from dataset_builder.latex import landlock

MAX_FILE_BYTES = MAX_PDF_BYTES
MAX_FOLDER_BYTES = 2 * MAX_UNPACKED_BYTES
MAX_FILES = 20_000

TEX_LIVE = "texlive-latex-extra texlive-fonts-recommended texlive-science texlive-publishers cm-super"
_PACKAGES = {"latexmlc": "latexml", "gs": "ghostscript", "xelatex": "texlive-xetex"}

_SYSTEM = {
    "/": "bin lib lib64",
    "/usr": "bin lib lib64 libexec share local/lib local/share",
    "/etc": "alternatives fonts ghostscript ld.so.cache libpaper.d papersize perl texmf",
    "/var": "cache/fontconfig lib/ghostscript lib/texmf",
    "/dev": "urandom",
}
"""Installed software and its settings: all that can be read outside the folder, beside TeX's own trees."""

_TEX_SETTINGS = {
    "shell_escape": "f",
    "openout_any": "p",
    # The stricter settings refuse ../figures, and do not bind \pdfobj or LaTeXML. The kernel draws this line.
    "openin_any": "a",
    "parse_first_line": "f",
    "TEXFORMATS": "$TEXMF/web2c{/$engine,}",
    "MFBASES": "$TEXMF/web2c{/$engine,}",
    "MKTEXFMT": "0",
    "MKTEXTEX": "0",
    "max_print_line": "2000",
}

_KEEPER = 'while read -r line; do group=$line; done; [ -z "$group" ] || kill -9 "-$group"; rm -rf "$0" || rm -rf "$0"'
"""Is told which process group is running. When its input ends, as by our death, it ends that and removes the folder."""


@contextmanager
def open_sandbox(name: str, deadline: float, settings: Mapping[str, str]) -> Iterator[Sandbox]:
    """`name` is the paper's, for messages. `deadline` is a time of `time.monotonic`."""
    root = Path(tempfile.mkdtemp(prefix="torrone-")).resolve()
    with subprocess.Popen(
        ["/bin/sh", "-c", _KEEPER, root],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={"PATH": os.defpath},
        start_new_session=True,
    ) as keeper:
        assert keeper.stdin
        yield Sandbox(root, name, deadline, settings, keeper.stdin.fileno())


class Sandbox:
    def __init__(self, root: Path, name: str, deadline: float, settings: Mapping[str, str], keeper: int) -> None:
        self._root, self._name, self._deadline, self._keeper = root, name, deadline, keeper
        self.project = root / "project"
        """For the copy of the project."""
        self.fixed = root / "fixed"
        """For files that programs may read and not change."""
        self._home = root / "home"
        for folder in (self.project, self.fixed, self._home):
            folder.mkdir()
        own = dict.fromkeys(("HOME", "TMPDIR", "TEXMFVAR", "VARTEXFONTS"), str(self._home))
        self._environment = {"PATH": os.environ.get("PATH", os.defpath), **own, **_TEX_SETTINGS, **settings}

    def run(self, command: Sequence[str], folder: Path, settings: Mapping[str, str] | None = None) -> tuple[int, str]:
        """The exit status, and what the program printed."""
        program = self._find(command[0])
        # Programs call one another by name, and the user's PATH could lead into the project.
        search = os.pathsep.join([str(program.parent), str(self._find("kpsewhich").parent), os.defpath])
        readable = [path for path in (*self._readable, *_installation(program)) if path.exists()]
        writable = [self.project, self._home]
        wrapper = [] if landlock.version() else self._bubblewrap(readable, writable)

        def prepare() -> None:
            os.write(self._keeper, b"%d\n" % os.getpid())
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            with suppress(ValueError):  # The user's own limit is lower.
                resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_FILE_BYTES, MAX_FILE_BYTES))
            if not wrapper:
                landlock.confine(readable, [*writable, Path(os.devnull)])

        with tempfile.TemporaryFile(dir=self._root) as output:
            try:
                process = subprocess.Popen(
                    [*wrapper, str(program), *command[1:]],
                    cwd=folder,
                    env={**self._environment, "PATH": search, **(settings or {})},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                    preexec_fn=prepare,
                )
            except (OSError, subprocess.SubprocessError) as error:
                os.write(self._keeper, b"\n")
                raise PaperError("no_sandbox", f"{self._name}: cannot run {command[0]} confined ({error})") from error
            try:
                status = self._wait(process, command[0])
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
                os.write(self._keeper, b"\n")
            output.seek(0)
            return status, self.without_paths(output.read(16 * MEGABYTE))

    def read(self, path: Path) -> bytes | None:
        """A file that a program should have written."""
        return path.read_bytes() if path.is_file() and path.resolve().is_relative_to(self.project) else None

    def without_paths(self, log: bytes) -> str:
        """Messages go into the dataset, which must not differ by a temporary folder's name."""
        return log.decode(errors="replace").replace(f"{self.project}/", "").replace(str(self._root), "")

    def _wait(self, process: subprocess.Popen[bytes], program: str) -> int:
        while (left := self._deadline - time.monotonic()) > 0:
            status = None
            with suppress(subprocess.TimeoutExpired):
                status = process.wait(min(left, 1))
            # Bubblewrap reports a signal as a shell does.
            if status in (-signal.SIGXFSZ, 128 + signal.SIGXFSZ) or self._is_overfull():
                raise PaperError("too_large", f"{self._name}: {program} wrote more than the limit on its files")
            if status is not None:
                return status
        raise PaperError("timeout", f"{self._name}: {program} had not finished when time ran out; raise --timeout")

    def _is_overfull(self) -> bool:
        sizes = []
        for folder, _, files in os.walk(self._root):
            for file in files:
                with suppress(OSError):
                    sizes.append(Path(folder, file).lstat().st_size)
        return len(sizes) > MAX_FILES or sum(sizes) > MAX_FOLDER_BYTES

    def _find(self, program: str) -> Path:
        if found := shutil.which(program):
            return Path(found).absolute()
        install = f"on Debian or Ubuntu: sudo apt install {_PACKAGES.get(program, TEX_LIVE)}"
        raise PaperError("missing_program", f"{self._name}: it needs {program}, which is not installed; {install}")

    @cached_property
    def _readable(self) -> list[Path]:
        kpsewhich = self._find("kpsewhich")
        ask = [str(kpsewhich), "-expand-braces=$TEXMF", "-all", "texmf.cnf"]
        answer = subprocess.run(ask, cwd=self.fixed, env=self._environment, capture_output=True, text=True, check=False)
        trees = [Path(tree.removeprefix("!!")) for line in answer.stdout.splitlines() for tree in line.split(":")]
        system = [Path(folder, name) for folder, names in _SYSTEM.items() for name in names.split()]
        return [*system, *(tree for tree in trees if len(tree.parts) > 2), *_installation(kpsewhich), self.fixed]

    def _bubblewrap(self, readable: Sequence[Path], writable: Sequence[Path]) -> list[str]:
        """For kernels without Landlock. It needs user namespaces."""
        if bwrap := shutil.which("bwrap"):
            command = [bwrap, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
            for option, paths in (("--ro-bind", _outermost(readable)), ("--bind", writable)):
                command += (word for path in paths for word in (option, str(path), str(path)))
            command += ["--dev", "/dev", "--remount-ro", "/", "--"]
            if subprocess.run([*command, "/bin/true"], capture_output=True, check=False).returncode == 0:
                return command
        raise PaperError(
            "no_sandbox",
            f"{self._name}: LaTeX is run only in a sandbox, and this system has none. It takes Linux with Landlock "
            "(5.13 or later), or with user namespaces and bubblewrap (sudo apt install bubblewrap)",
        )


def _installation(program: Path) -> list[Path]:
    """What a program outside the system's folders needs of its own."""
    folder = program.resolve().parent
    return [program, folder, folder.parent / "lib"] if folder.parent != Path.home() else [program]


def _outermost(paths: Sequence[Path]) -> list[Path]:
    return sorted({path for path in paths if not any(parent in paths for parent in path.parents)})

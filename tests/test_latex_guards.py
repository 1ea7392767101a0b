"""A LaTeX project is untrusted. Every file and server that these tests reach for is their own."""

import gzip
import os
import shutil
import socket
import subprocess
import tarfile
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from building import TORRONE, outcomes, paper, write_files
from latex_projects import needs, run_latexml, run_tex, tex, text_of

from dataset_builder import files
from dataset_builder.build import build
from dataset_builder.errors import PaperError
from dataset_builder.latex import landlock, latexml, sandbox
from dataset_builder.latex.project import Project
from dataset_builder.latex.sandbox import open_sandbox
from dataset_builder.readers import Readers
from dataset_builder.source import Source

pytestmark = needs("pdflatex", "latexmlc")

SECRET = "Xylophone"
ENDLESS = tex(r"\def\again{\again}\again")


@pytest.fixture(params=["landlock", "bubblewrap"])
def each_sandbox(request, monkeypatch):
    if request.param == "bubblewrap":
        probe = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"]
        if not shutil.which("bwrap") or subprocess.run(probe, capture_output=True, check=False).returncode:
            pytest.skip("needs bubblewrap and user namespaces")
        monkeypatch.setattr(landlock, "version", lambda: 0)
    elif not landlock.version():
        pytest.skip("needs Landlock")


@pytest.fixture
def outside(tmp_path_factory, monkeypatch):
    """A folder that anyone may change, with secrets. Sandboxes are made in it, so it is their `../..`."""
    tmp_path_factory.getbasetemp()  # Settled before the temporary folder changes.
    with tempfile.TemporaryDirectory() as name:
        bib = f"@misc{{key, title={{{SECRET}}}, author={{{SECRET}}}}}".encode()
        folder = write_files(Path(name), {"secret.tex": SECRET.encode(), "secret.bib": bib})
        write_files(folder, {"figure.pdf": paper(SECRET).pdf()}).chmod(0o777)
        monkeypatch.setattr(tempfile, "tempdir", name)
        monkeypatch.setenv("TMPDIR", name)
        yield folder


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def processes_in(folder):
    found = [each.info for each in psutil.process_iter(["cwd", "name"])]
    return [info["name"] for info in found if (info["cwd"] or "").startswith(f"{folder}/torrone-")]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


READS = [
    (r"\input{DIR/secret.tex}", "secret.tex", SECRET),
    (r"\newread\f\openin\f=DIR/secret.tex \ifeof\f none\else\read\f to\x\x\fi", "secret.tex", SECRET),
    (r"x\immediate\pdfobj stream file{DIR/secret.tex}", "secret.tex", SECRET),
    (r"x\pdffiledump length 4{DIR/secret.tex}", "secret.tex", "58796C6F"),
    (r"x\pdfximage{DIR/figure.pdf}\pdfrefximage\pdflastximage", "figure.pdf", paper(SECRET).title),
    (r"\cite{key}\bibliographystyle{unsrt}\bibliography{DIR/secret}", "secret.bib", SECRET),
]


@pytest.mark.parametrize(("body", "name", "sign"), READS, ids=["input", "openin", "object", "dump", "image", "bib"])
def test_tex_reads_inside_the_copy_and_nowhere_else(outside, body, name, sign):
    def shown(folder, others):
        source = tex(body.replace("DIR", folder), r"\pdfcompresslevel0 \pdfobjcompresslevel0")
        with suppress(PaperError):
            result = run_tex({"main.tex": source, **others})
            return text_of(result.pdf) + result.pdf.decode("latin-1") + str(result.error)
        return ""

    assert sign in shown(".", {name: (outside / name).read_bytes()})
    assert sign not in shown(str(outside), {}) + shown("../..", {})


def test_tex_runs_no_command_and_writes_nothing_outside(outside, each_sandbox):
    before = names_in(outside)
    commands = rf"""Mode \the\pdfshellescape. \immediate\write18{{touch {outside}/made}}
        \newread\f\openin\f="|echo {SECRET}" \ifeof\f No pipe.\else\read\f to\x\x\fi"""
    settings = {
        "texmf.cnf": b"shell_escape=t\nopenout_any=a",
        "latexmkrc": f"system('touch {outside}/made');".encode(),
        "pdflatex.fmt": b"not a format",
    }
    source = b"%&pdflatex -shell-escape\n" + tex(commands)
    assert text_of(run_tex({"main.tex": source, **settings}).pdf) == "Mode 0. No pipe. 1"
    with pytest.raises(PaperError, match="Only the project's own files can be read"):
        run_tex({"main.tex": tex(rf"A page.\newpage\input{{{outside}/secret.tex}}")})
    for target in (f"{outside}/made.tex", "../../made.tex"):
        with pytest.raises(PaperError, match="write on file"):
            run_tex({"main.tex": tex(rf"\newwrite\f\immediate\openout\f={target} x")})
    assert names_in(outside) == before


def test_settings_that_a_document_writes_are_not_used_in_its_next_pass():
    write = r"\immediate\openout\f=NAME \immediate\write\f{shell_escape=t}\immediate\closeout\f"
    body = "".join(write.replace("NAME", name) for name in ("texmf.cnf", "pdflatex.fmt"))
    assert text_of(run_tex({"main.tex": tex(rf"\newwrite\f{body} Mode \the\pdfshellescape.")}).pdf) == "Mode 0. 1"


@pytest.mark.parametrize("name", ["-shell-escape.tex", "&plain.tex", "|touch made; $(x) `y` é/\\a 100%.TEX"])
def test_the_main_files_name_is_no_option_or_command(name):
    assert text_of(run_tex({name: tex(r"Mode \the\pdfshellescape.")}).pdf) == "Mode 0. 1"


def test_lua_is_never_run():
    source = b"% !TeX program = lualatex\n" + tex(r"\directlua{tex.print(6*7)}")
    with suppress(PaperError):
        assert "42" not in text_of(run_tex({"main.tex": source}).pdf)


def test_latexml_reads_nothing_outside_and_reaches_no_server(outside, each_sandbox):
    with socket.create_server(("127.0.0.1", 0)) as server:
        reads = (
            r"\input{DIR/secret} \openin\f=DIR/secret.tex \ifeof\f\else\read\f to\x\x\fi \verbatiminput{DIR/secret.tex}"
        )
        reads += r"\lstinputlisting{DIR/secret.tex}"
        body = "".join(reads.replace("DIR", folder) for folder in (".", str(outside), "../.."))
        body += rf"\input{{http://127.0.0.1:{server.getsockname()[1]}/a.tex}}"
        body += rf"\immediate\openout\g={outside}/made.tex"
        source = tex(body, r"\usepackage{listings,verbatim}\newread\f\newwrite\g")
        html = run_latexml({"main.tex": source, "secret.tex": b"Harmless"})
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert html.count("Harmless") >= 4
    assert SECRET not in html
    assert not (outside / "made.tex").exists()


def test_latexml_runs_no_perl_of_the_documents(monkeypatch):
    binding = rb"package LaTeXML::Package::Pool; DefMacro('\probe', uc 'perlran'); 1;"
    bindings = dict.fromkeys(["own.sty.ltxml", "main.latexml", "part.tex.LTXML", "TeX.pool.ltxml"], binding)
    source = tex(
        r"""\input{part}\probe. \pgfmathparse{q(1234)+1}Perl \pgfmathresult. \pgfmathparse{(1+2)*4}Sum \pgfmathresult.
        \pgfmathparse{max(2,sqrt(81))}Root \pgfmathresult. \begin{x&uc('perlran')}a\end{x&uc('perlran')}""",
        r"\usepackage{own,float}\input{pgfmath.code.tex}\newfloat{x&uc('perlran')}{h}{lox}",
    )
    project = Project.of("p", {"main.tex": source, "part.tex": b"Part", **bindings}, "p")
    with open_sandbox("p", time.monotonic() + 120, {}) as box:
        assert names_in(project.copy_to(box.project, None).parent) == ["main.tex", "part.tex"]
        # They are not copied, and would not be loaded if they were.
        write_files(box.project, {name: data for name, data in bindings.items() if "pool" not in name})
        html = latexml.convert(project, None, box).decode()
    assert "PERLRAN" not in html
    assert "Perl 1235" not in html
    assert "Sum 12" in html
    assert "Root 9" in html


@pytest.mark.parametrize("user", ["as started", "nobody"])
def test_even_a_shell_could_not_leave_the_sandbox(outside, each_sandbox, user):
    if user == "nobody" and os.getuid():
        pytest.skip("the other case is already unprivileged")
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"""echo inside > own; cat own; cat {outside}/secret.tex; echo x > {outside}/made
            rm {outside}/secret.bib
            ln -s {outside}/secret.tex link; ln {outside}/secret.tex hard; cat link hard; echo x > ../fixed/made
            echo x > /dev/tcp/127.0.0.1/{server.getsockname()[1]}; ls ../fixed; env
            setsid sleep 100 & sleep 100 & sleep 0.2"""
        reader, writer = os.pipe()
        if (child := os.fork()) == 0:
            try:
                os.environ["TOKEN"] = SECRET
                if user == "nobody":
                    os.setuid(65534)
                with open_sandbox("p", time.monotonic() + 60, {}) as box:
                    os.write(writer, box.run(["bash", "-c", script], box.project)[1].encode())
            finally:
                os._exit(0)
        os.close(writer)
        with os.fdopen(reader) as pipe:
            output = pipe.read()
        os.waitpid(child, 0)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert output.startswith("inside\n")
    assert SECRET not in output
    assert "made" not in output.splitlines()
    assert names_in(outside) == ["figure.pdf", "secret.bib", "secret.tex"]
    wait_until(lambda: not processes_in(outside))


def test_without_a_sandbox_nothing_is_run(monkeypatch):
    which = shutil.which
    monkeypatch.setattr(landlock, "version", lambda: 0)
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "bwrap" else which(name))
    with pytest.raises(PaperError, match="only in a sandbox") as raised:
        run_tex({"main.tex": tex("x")})
    assert raised.value.reason == "no_sandbox"


def test_a_confinement_that_fails_runs_nothing(monkeypatch):
    monkeypatch.setattr(landlock, "version", lambda: 1)
    monkeypatch.setattr(landlock, "confine", lambda *paths: 1 / 0)
    with pytest.raises(PaperError, match="cannot run pdflatex confined"):
        run_tex({"main.tex": tex("x")})


@pytest.mark.parametrize(("run", "program"), [(run_tex, "pdflatex"), (run_latexml, "latexmlc")])
def test_the_deadline_ends_an_endless_document(outside, run, program):
    with pytest.raises(PaperError, match=f"{program} had not finished") as raised:
        run({"main.tex": tex(r"\loop\iftrue\repeat")}, seconds=1)
    assert raised.value.reason == "timeout"
    assert not processes_in(outside)
    assert not list(outside.glob("torrone-*"))


def test_a_killed_build_leaves_no_program_and_no_copy(outside, tmp_path):
    inputs = write_files(tmp_path / "in", {"main.tex": ENDLESS})
    with subprocess.Popen([*TORRONE, "build", inputs, "-o", tmp_path / "out"]) as process:
        wait_until(lambda: "pdflatex" in processes_in(outside))
        process.kill()
    wait_until(lambda: not processes_in(outside) and not list(outside.glob("torrone-*")))


@pytest.mark.parametrize(
    ("limit", "body"),
    [
        ("MAX_FILE_BYTES", r"\immediate\openout\f=big.txt \loop\immediate\write\f{\meaning\section}\iftrue\repeat"),
        (
            "MAX_FILES",
            r"\newcount\n\loop\advance\n1 \immediate\openout\f=\the\n.txt \immediate\closeout\f\iftrue\repeat",
        ),
    ],
)
def test_a_document_cannot_fill_the_disk(monkeypatch, limit, body):
    monkeypatch.setattr(sandbox, limit, 100_000 if limit == "MAX_FILE_BYTES" else 100)
    with pytest.raises(PaperError, match="wrote more than") as raised:
        run_tex({"main.tex": tex(rf"\newwrite\f{body}")})
    assert raised.value.reason == "too_large"


def test_links_and_pipes_bring_nothing_into_the_copy(outside, tmp_path):
    folder = write_files(tmp_path / "p", {"main.tex": tex(r"\input{out,up,pipe,in,hid}"), "a.txt": b"", ".env": b""})
    links = {"out.tex": outside / "secret.tex", "up": outside, "in.tex": "a.txt", "hid.tex": ".env"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe.tex")
    with tarfile.open(tmp_path / "p.tar", "w") as archive:
        archive.add(folder, ".")
    assert list(Source(folder, Readers()).project.files) == ["a.txt", "in.tex", "main.tex"]
    assert list(Source(folder / "main.tex", Readers()).project.files) == ["in.tex", "main.tex"]
    assert list(Source(tmp_path / "p.tar", Readers()).project.files) == ["a.txt", "main.tex"]


def test_bombs_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_ARCHIVE_BYTES", 10_000)
    monkeypatch.setattr(files, "MAX_SOURCE_BYTES", 10_000)
    monkeypatch.setattr(files, "MAX_MEMBERS", 5)
    many = {f"many/{number}.png": b"" for number in range(5)}
    inputs = {"bomb.tex.gz": gzip.compress(b"x" * 2_000_000), "many/main.tex": tex("x"), **many}
    build(write_files(tmp_path / "in", inputs), tmp_path / "out")
    assert outcomes(tmp_path / "out") == {"bomb": "too_large", "many": "too_large"}

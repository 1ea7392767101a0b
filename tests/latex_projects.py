"""What the tests of LaTeX share."""

import shutil
import time
from contextlib import closing

import pypdfium2 as pdfium
import pytest

from dataset_builder.latex import latexml
from dataset_builder.latex.project import Project
from dataset_builder.latex.sandbox import open_sandbox
from dataset_builder.latex.typeset import typeset


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {' and '.join(programs)}")


def tex(body, preamble=""):
    return f"\\documentclass{{article}}\n{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\n".encode()


def tex_of(paper, preamble="", ending=""):
    """The LaTeX of a generated paper."""
    body = "\n\n".join(text for page in paper.pages for text in page)
    return tex(f"\\maketitle\n{body}\n{ending}", f"\\title{{{paper.title}}}\\author{{}}\\date{{}}\n{preamble}")


def run_tex(files, seconds=120):
    with open_sandbox("p", time.monotonic() + seconds, {}) as sandbox:
        return typeset(Project.of("p", files, "p"), sandbox)


def run_latexml(files, seconds=120):
    with open_sandbox("p", time.monotonic() + seconds, {}) as sandbox:
        return latexml.convert(Project.of("p", files, "p"), None, sandbox).decode()


def text_of(pdf):
    with closing(pdfium.PdfDocument(pdf)) as opened:
        return " ".join(word for page in opened for word in page.get_textpage().get_text_range().split())

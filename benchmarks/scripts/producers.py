"""Print a paper with Chromium, XeLaTeX, LuaLaTeX or pdfLaTeX."""

import subprocess
from dataclasses import dataclass
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

from math_core import LatexToMathML
from playwright.sync_api import Browser

from benchmarks.scripts.papers import Item, Paper, Runs, spell

_BABEL = {"hi": "hindi", "zh": "chinese", "ru": "russian", "ar": "arabic"}
_SCRIPT = {"hi": "Devanagari", "zh": "CJK", "ru": "Cyrillic", "ar": "Arabic"}


@dataclass(frozen=True)
class Layout:
    font: str
    columns: int = 1
    justified: bool = True
    points: int = 11


def print_with_chromium(paper: Paper, layout: Layout, browser: Browser) -> bytes:
    style = f"""
        body {{ font: {layout.points}pt/1.6 "{layout.font}", "DejaVu Serif"; margin: 0 }}
        section {{ break-before: page; columns: {layout.columns}; column-gap: 2em }}
        p {{ text-align: {"justify" if layout.justified else "start"} }}
        h1 {{ font-size: 1.5em }} h2 {{ font-size: 1.2em }}
        .formula {{ display: flex; align-items: center; break-inside: avoid }} .formula math {{ flex: 1 }}
        table {{ border-collapse: collapse; margin: auto; break-inside: avoid }}
        td {{ padding: 2pt 6pt; font-size: 80% }}
        tr:first-child, tr:nth-child(2) {{ border-top: 1px solid }} tr:last-child {{ border-bottom: 1px solid }}"""
    body = "".join(f"<section>{''.join(map(_html_item, page))}</section>" for page in paper.pages)
    direction = "rtl" if paper.language == "ar" else "ltr"
    with browser.new_page() as tab:
        tab.set_content(f'<!doctype html><html lang="{paper.language}" dir="{direction}"><style>{style}</style>{body}')
        return tab.pdf(
            format="A4",
            margin=dict.fromkeys(("top", "right", "bottom", "left"), "2cm"),
            display_header_footer=True,
            header_template="<span></span>",
            footer_template='<span class="pageNumber" style="margin: auto; font-size: 9pt"></span>',
        )


def _html(runs: Runs) -> str:
    return spell(runs, {"bold": "<b>{}</b>".format, "maths": lambda tex: _mathml(tex, displayed=False)}, escape)


def _mathml(tex: str, *, displayed: bool) -> str:
    return LatexToMathML().convert_with_local_state(tex, displaystyle=displayed)


def _html_item(item: Item) -> str:
    match item.kind:
        case "title":
            return f"<h1>{_html(item.runs)}</h1>"
        case "heading":
            return f"<h2>{item.number} {_html(item.runs)}</h2>"
        case "formula":
            return f'<div class="formula">{_mathml(item.runs[0].text, displayed=True)}({item.number})</div>'
        case "table":
            rows = "".join(f"<tr>{''.join(f'<td>{_html(cell)}</td>' for cell in row)}</tr>" for row in item.rows)
            return f"<table><caption>{item.number} {_html(item.runs)}</caption>{rows}</table>"
    return f"<p>{_html(item.runs)}</p>"


def print_with_tex(paper: Paper, layout: Layout, engine: str) -> bytes:
    pages = ("\n\n".join(_tex_item(item, paper.language, engine) for item in page) for page in paper.pages)
    source = "\n".join(
        (
            rf"\documentclass[a4paper,{layout.points}pt{',twocolumn' * (layout.columns > 1)}]{{article}}",
            r"\usepackage[margin=2cm]{geometry}\usepackage{amsmath}\tracinglostchars=3",
            _preamble(paper.language, layout.font, engine),
            r"\begin{document}\sloppy" + r"\raggedright" * (not layout.justified and paper.language != "ar"),
            "\n\\clearpage\n".join(pages),
            r"\end{document}",
        )
    )
    with TemporaryDirectory() as folder:
        Path(folder, "paper.tex").write_text(source, encoding="utf-8")
        command = [engine, "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
        run = subprocess.run(command, cwd=folder, capture_output=True)
        if run.returncode:
            raise RuntimeError(f"{engine} failed:\n{run.stdout.decode(errors='replace')[-700:]}")
        return Path(folder, "paper.pdf").read_bytes()


def _preamble(language: str, font: str, engine: str) -> str:
    """The packages that each engine's users load for the language."""
    name, features = _BABEL[language], f"Script={_SCRIPT[language]},AutoFakeBold"
    if engine == "pdflatex":
        return r"\usepackage[T2A]{fontenc}\usepackage[russian]{babel}"
    if engine == "lualatex":
        bidi = "[bidi=basic,layout=tabular]" * (language == "ar")
        renderer = ",Renderer=HarfBuzz" * (language == "hi")
        return (
            rf"\usepackage{bidi}{{babel}}\babelprovide[import,main]{{{name}}}\babelprovide[import]{{english}}"
            rf"\babelfont[{name}]{{rm}}[{features}{renderer}]{{{font}}}"
            r"\babelfont[english]{rm}{Latin Modern Roman}"
        )
    if language == "zh":
        return rf"\usepackage{{xeCJK}}\setCJKmainfont[AutoFakeBold]{{{font}}}"
    return (
        rf"\usepackage{{polyglossia}}\setmainlanguage{{{name}}}\setotherlanguage{{english}}"
        rf"\setmainfont[{features}]{{{font}}}\newfontfamily\englishfont{{Latin Modern Roman}}"
    )


def _tex_item(item: Item, language: str, engine: str) -> str:
    def tex(runs: Runs) -> str:
        forms = {"bold": r"\textbf{{{}}}".format, "maths": "${}$".format}
        if language in ("hi", "ar"):
            forms["latin"] = r"\foreignlanguage{{english}}{{{}}}".format
        if (language, engine) == ("ar", "xelatex"):
            # In the Arabic font, 12.5 would be printed as 5.12.
            forms["number"] = lambda text: forms["latin"](text) if "." in text else text
        return spell(runs, forms)

    match item.kind:
        case "title":
            return rf"\begin{{center}}\LARGE {tex(item.runs)}\end{{center}}"
        case "heading":
            return rf"\section*{{{item.number}\quad {tex(item.runs)}}}"
        case "formula":
            return rf"\begin{{equation}}{item.runs[0].text}\tag{{{item.number}}}\end{{equation}}"
        case "table":
            head, *rows = (" & ".join(map(tex, row)) + r" \\" for row in item.rows)
            grid = rf"\begin{{tabular}}{{llll}}\hline {head}\hline {' '.join(rows)}\hline\end{{tabular}}"
            caption = rf"{item.number} {tex(item.runs)}\par\medskip"
            return rf"\begin{{center}}\begin{{minipage}}{{\linewidth}}\centering\small {caption}{grid}" + (
                r"\end{minipage}\end{center}"
            )
    return r"\noindent " * (item.kind == "rest") + tex(item.runs)

"""Turn a LaTeX project into LaTeXML's HTML and a PDF, without trusting it. docs/latex.md lists the guards."""

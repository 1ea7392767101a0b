#!/usr/bin/env bash
# Make a test set from new papers, and compare a model, PyMuPDF4LLM and the PDFs' text layer on it.
#   pip install '.[model]'
#   examples/journeys/benchmarker.sh PAPERS WORK [-m MODEL]
set -euo pipefail
papers=$1 work=$2
shift 2

torrone build "$papers" -o "$work/dataset" --split test || [ $? = 1 ]
torrone export "$work/dataset" --format benchmark -o "$work/bench"

# Status 1 says that some pages failed. They are scored with what could be saved.
torrone convert "$work/bench/pdfs" -o "$work/model" "$@" || [ $? = 1 ]

# An outside converter gets an environment of its own, and writes NAME.md for each NAME.pdf.
python -m venv "$work/venv"
"$work/venv/bin/pip" install --quiet pymupdf4llm
mkdir -p "$work/pymupdf4llm"
"$work/venv/bin/python" - "$work" <<'PYTHON'
import sys
from pathlib import Path

import pymupdf4llm

for pdf in Path(sys.argv[1], "bench/pdfs").glob("*.pdf"):
    Path(sys.argv[1], "pymupdf4llm", f"{pdf.stem}.md").write_text(pymupdf4llm.to_markdown(pdf), encoding="utf-8")
PYTHON

torrone evaluate "$work/model" "$work/pymupdf4llm" "$work/dataset" --baseline --report "$work/worst"

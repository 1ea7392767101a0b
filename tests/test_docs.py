"""The manual's links lead somewhere, and it explains every reason."""

import re
from pathlib import Path

from dataset_builder.results import Reason

ROOT = Path(__file__).parents[1]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_links_lead_to_files_and_headings():
    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, file, anchor))
    assert broken == []


def test_every_reason_is_explained():
    code = "".join(path.read_text() for path in ROOT.glob("dataset_builder/**/*.py"))
    reasons = {*Reason, *re.findall(r'PaperError\(\s*"(\w+)"', code)}
    explained = set(re.findall(r"`(\w+)`", (ROOT / "docs/reasons.md").read_text()))
    # A build gives such a page to the reader of other HTML.
    assert reasons - explained == {"not_latexml"}

import shutil

import pytest
from building import contents, torrone, write_files
from lxml import etree
from playwright.sync_api import expect
from reporting import build_mixed, change_entry

from benchmarks.chromium import CHROMIUM, open_browser
from dataset_builder.dataset import Dataset
from dataset_builder.errors import TorroneError
from dataset_builder.report.dataset_report import write_report
from dataset_builder.report.formulas import clean_mathml, formula_html
from dataset_builder.report.page_card import page_card
from dataset_builder.report.sheet import Mark, Sheet
from dataset_builder.results import ADVICE, BlockKind, Mismatch, PageBlock, PageResult, Reason, Scores
from evaluation.evaluate import evaluate
from evaluation.inputs import Item, Texts
from evaluation.report import write_report as write_evaluation

HTML = '"><img class=live src=x onerror=window.ran=1></script><script class=live>window.ran=1</script>'


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return build_mixed(tmp_path_factory.mktemp("report"))


@pytest.fixture
def copy(dataset, tmp_path):
    return shutil.copytree(dataset.parent, tmp_path / "copy") / dataset.name


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH")
    with open_browser() as opened:
        yield opened


@pytest.fixture
def visit(browser):
    """Opens a report. The test fails if the page logs an error or asks for anything but a file."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))

    def open_report(index, state=""):
        page.goto(f"{index.as_uri()}#{state}")
        page.wait_for_selector("article h3")
        return page

    yield open_report
    page.close()
    assert faults == []


def texts(html, path):
    return ["".join(element.itertext()) for element in etree.HTML(html).xpath(path)]


def test_a_label_is_rendered():
    table = "\\begin{tabular}{l r}\n\\multirow{2}{*}{a} & b \\\\\n& c \\\\\n\\end{tabular}"
    html = Sheet().add_markup(f"## H\n\n**b** \\(x^{{2}}\\)\n\n\\[y \\tag{{3}}\\]\n\n{table}").html()
    found = [texts(html, path) for path in ("//h2", "//p/b", "//p//msup", "//*[@class='equation']", "//td")]
    assert found == [["H"], ["b"], ["x2"], ["y (3)"], ["a", "b", "c"]]
    assert texts(html, "//td[@rowspan=2]") == ["a"]


def test_marks_cross_styles_take_formulas_whole_and_may_overlap():
    sheet = Sheet().add_markup("one **two** \\(a+b\\) three")
    html = sheet.html([Mark(2, 6, "wrong"), Mark(3, 5, "wrong"), Mark(9, 10, "wrong")])
    assert texts(html, "//mark") == ["e ", "tw", "a+b"]
    assert texts(html, "//p") == ["one two a+b three"]


@pytest.mark.parametrize("tex", ["\\unknown<b>", "{" * 20_000, "\\def\\a{\\a\\a}\\a", "\ud800"])
def test_a_formula_that_cannot_be_drawn_is_shown_as_tex(tex):
    assert formula_html(tex).startswith('<code class="tex"')
    assert "<b>" not in formula_html(tex)


def test_mathml_keeps_only_its_layout():
    mathml = '<math href="x"><mi onclick="a" style="position:fixed;text-align:left">x</mi><mtext><img src=x></mtext>'
    expected = '<math><mi style="text-align:left">x</mi><mtext></mtext></math>'
    assert clean_mathml(f"{mathml}<script>1</script></math>") == expected


def test_a_mismatch_is_marked_in_the_block_that_it_lies_in():
    boxes = (0, 0, 9, 9), (0, 10, 9, 19)
    blocks = PageBlock(BlockKind.PARAGRAPH, boxes[0], (0, 8)), PageBlock(BlockKind.PARAGRAPH, boxes[1], (10, 22))
    mismatches = Mismatch(Reason.TEXT_DIFFERS, "41", "47", boxes[1:]), Mismatch(Reason.NOT_PRINTED, "is")
    page = PageResult(1, (10, 20), "It is 41\n\n41 is 410 is", blocks, Scores(), Reason.TEXT_DIFFERS, mismatches)
    html = page_card("doc", page, "a.png")
    assert texts(html, "//*[@data-link='b1']//mark[@class='wrong']") == ["41"]
    assert texts(html, "//mark[@class='wrong']") == ["41", "41"]
    assert texts(html, "//pre/mark[@class='candidate']") == ["is"] * 3
    assert texts(html, "//rect[@class='wrong'][@y=10]") == ["1. text_differs"]


def test_the_command_replaces_only_its_own_files(copy):
    first = torrone("report", copy)
    assert (first.returncode, first.stdout) == (0, f"Wrote 29 pages. Open {copy / 'report' / 'index.html'}\n")
    before = contents(write_files(copy / "report", {"notes.txt": b"mine"}))
    write_report(copy, workers=1)
    assert contents(copy / "report") == before


def test_another_folder_is_not_overwritten(dataset, tmp_path):
    with pytest.raises(TorroneError, match="is not a report"):
        write_report(dataset, write_files(tmp_path, {"index.html": b"mine"}))
    assert contents(tmp_path) == {"index.html": b"mine"}


def test_a_lost_image_is_named(copy):
    Dataset(copy).image("whole", 1).unlink()
    assert write_report(copy).warnings == ("whole: an image is missing from the dataset; build the paper again",)


def test_filters_and_paging(dataset, tmp_path, visit):
    write_report(dataset, tmp_path / "report")
    page = visit((tmp_path / "report").rename(tmp_path / "moved") / "index.html")
    titles = page.locator("article h3")
    expect(page.locator("#summary")).to_contain_text("Kept 28 of 29 pages")
    expect(page.locator("#overviews")).to_contain_text(ADVICE[Reason.BLANK])
    expect(page.locator("#overviews")).to_contain_text("unreadable_pdf")
    page.select_option("[name=status]", "rejected")
    expect(titles).to_have_text(["gap, page 2"])
    expect(page.locator("article img")).to_have_js_property("naturalWidth", 816)
    page.click("a:text-is('long')")
    expect(page.locator("#count")).to_have_text("1–10 of 24")
    page.click("#next")
    expect(page.locator("#count")).to_have_text("11–20 of 24")
    page.keyboard.press("ArrowRight")
    expect(titles).to_have_text([f"long, page {number}" for number in range(21, 25)])
    page.fill("[name=document]", "HOL")
    page.reload()
    expect(titles).to_have_text(["whole, page 1", "whole, page 2"])
    page.locator("rect.title").hover()
    expect(page.locator(".lit h1")).to_be_visible()
    page.select_option("[name=reason]", "blank")
    expect(page.locator("#count")).to_have_text("No page matches")


def test_a_rejected_page_says_that_its_pdf_is_gone(copy, visit):
    moved = (copy.parent / "papers").rename(copy.parent / "moved")
    report = write_report(copy)
    assert len(report.warnings) == 1
    expect(visit(report.index, "status=rejected").locator("article .notice")).to_contain_text("gap.pdf is not where")
    assert write_report(copy, pdfs=moved).warnings == ()


def test_a_papers_text_never_runs(copy, visit):
    forms = ("# {}", "\\(\\text{{{}}}\\)", "\\[\\bad {} \\tag{{{}}}\\]", "```\n{}\n```", "\\begin{{tabular}}{{l}}{}")
    draft = "\n\n".join(form.format(HTML, HTML) for form in forms)
    mismatch = Mismatch(Reason.TEXT_DIFFERS, HTML, HTML, ((0, 0, 9, 9),))
    change_entry(copy, "gap", 2, HTML, markdown=draft, mismatches=(mismatch,))
    texts = Texts(HTML, [Item(HTML, 1, draft)])
    for index in (write_report(copy).index, write_evaluation(evaluate(texts, texts), copy.parent / "scores")):
        page = visit(index)
        expect(page.locator("#overviews")).to_contain_text(HTML)
        expect(page.locator("#cards")).to_contain_text(HTML)
        assert (page.locator(".live").count(), page.evaluate("window.ran")) == (0, None)


def test_the_worst_pages_come_first_with_their_differences(dataset, tmp_path, visit):
    items = {(pair.doc, pair.page): Item(pair.doc, pair.page, pair.markdown) for pair in Dataset(dataset)}
    word, rest = items["long", 5].markup.split(" ", 1)
    items["long", 5] = Item("long", 5, f"Wrong {rest}")
    del items["whole", 2]
    page = visit(write_evaluation(evaluate(Texts("ours", list(items.values())), dataset), tmp_path / "scores", worst=2))
    expect(page.locator("article h3")).to_have_text(["whole, page 2", "long, page 5"])
    page.select_option("[name=status]", "converted")
    expect(page.locator("article img")).to_have_js_property("naturalWidth", 816)
    expect(page.locator(".rendered mark")).to_have_text([word, "Wrong"])
    page.check("#markup")
    expect(page.locator("pre mark.wrong")).to_be_visible()

import math

import nltk
import numpy as np
import pytest
from building import EXAMPLE

from benchmarks.plain_nltk import damaged, nltk_metrics
from dataset_builder.errors import TorroneError
from dataset_builder.source import source_markup
from evaluation import metrics, tables
from evaluation.evaluate import evaluate
from evaluation.measures import FORMULA, METRICS, TEDS, Settings
from evaluation.modalities import nougat_groups, read_content
from evaluation.scoring import score_page
from evaluation.significance import Tally, compare, estimate

NOUGAT = Settings(protocol="nougat")
PROSE = "The flux falls with depth in every lake that we measured."
TABLE = "\\begin{tabular}{l l}\na & b \\\\\nc & d \\\\\n\\end{tabular}"
F1 = ("all", "f1")


def group(scores, name):
    return [scores[name, metric] for metric in METRICS if (name, metric) in scores]


def test_the_nougat_protocol_equals_nltk():
    markup = source_markup(EXAMPLE / "page-breaks.html")
    for seed, start in enumerate(range(0, len(markup) - 150, 150)):
        reference = markup[start : start + 150]
        prediction = damaged(reference, seed)
        expected = list(nltk_metrics(prediction, reference).values())
        assert group(score_page(prediction, reference, NOUGAT), "all") == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    "pair", [("same", "same"), ("one two", "three four"), ("a b c d", "d c b a"), ("    ", "word")]
)
def test_short_and_disjoint_texts_equal_nltk(pair):
    assert metrics.six_metrics(*pair, fair=False) == pytest.approx(nltk_metrics(*pair), abs=1e-9)


def test_nougat_cuts_inline_maths_then_displays_then_tables():
    page = "A \\(x\\) b \\(open\n\\[y\\]\n\\begin{tabular}{l}\n\\(z\\) & 1\n\\end{tabular} end\\)"
    expected = {"all": page, "text": "A  b \\(open\n\n end\\)", "math": "x\nz\ny", "tables": "{l}\n & 1\n"}
    assert nougat_groups(page) == expected


@pytest.mark.parametrize("prediction", [None, "", " \n", "[MISSING_PAGE_EMPTY:3]"])
def test_no_output_is_wholly_wrong(prediction):
    scores = score_page(prediction, f"{PROSE} \\(x\\)\n\n{TABLE}")
    assert [group(scores, name) for name in ("all", "text", "math", "tables")] == [[1, 0, 0, 0, 0, 0]] * 4
    assert scores[FORMULA] == scores[TEDS] == 0
    assert (scores["failures", "missing"], scores["failures", "empty"]) == (prediction is None, prediction is not None)


def test_nougat_skips_a_side_under_four_characters():
    assert group(score_page("abc", PROSE, NOUGAT), "all") == []
    assert group(score_page("abcd", PROSE, NOUGAT), "all") != []


@pytest.mark.parametrize("pair", [(PROSE, f"{PROSE}\n\n{TABLE}"), (f"{PROSE}\n\n{TABLE}", PROSE)])
def test_a_missed_or_invented_table_is_wholly_wrong(pair):
    scores = score_page(*pair)
    assert group(scores, "tables") == [1, 0, 0, 0, 0, 0]
    assert group(scores, "text") == [0, 1, 1, 1, 1, 1]
    assert group(scores, "math") == []


def test_one_right_formula_gets_full_marks():
    assert group(score_page("$x^2$", "\\(x^{2}\\)"), "math") == [0, 1, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("prediction", "reference", "score"),
    [
        ("$x^2$", "\\(x ^ { 2 }\\)", 1),
        ("$a \\le \\, b$", "\\(a\\leq b\\)", 1),
        ("$$a=b$$\n\n$$+c$$", "\\[a=b+c \\tag{1}\\]", 1),
        ("$\\alpha+\\gamma$", "\\(\\alpha+\\beta\\)", 2 / 3),
    ],
)
def test_formulas_are_compared_by_token(prediction, reference, score):
    assert score_page(prediction, reference)[FORMULA] == pytest.approx(score)


def html_table(*rows):
    return read_content("<table>" + "".join(f"<tr>{row}</tr>" for row in rows)).tables[0]


@pytest.mark.parametrize(
    ("rows", "distance", "nodes"),
    [
        (["<td>ab<td>cd", "<td>ef<td>gh"], 0, 7),
        (["<td><b>ab</b><td>cd", "<td>ef<td>gh"], 0, 7),
        # Half of one cell's text.
        (["<td>ab<td>cX", "<td>ef<td>gh"], 0.5, 7),
        # A row and its two cells.
        (["<td>ab<td>cd"], 3, 7),
        # A cell in each row.
        (["<td>ab<td>cd<td>x", "<td>ef<td>gh<td>y"], 2, 9),
        # One cell has another span, and one is gone.
        (["<td colspan=2>ab", "<td>ef<td>gh"], 2, 7),
        (["<td rowspan=2>ab<td>cd", "<td>gh"], 2, 7),
        # The two rows are deleted, and one is put over all four cells.
        (["<td>ab<td>cd<td>ef<td>gh"], 3, 7),
    ],
)
def test_teds_of_worked_cases(rows, distance, nodes):
    one, other = html_table(*rows), html_table("<td>ab<td>cd", "<td>ef<td>gh")
    assert tables.teds(one, other) == tables.teds(other, one) == pytest.approx(1 - distance / nodes)


def test_tables_are_paired_by_likeness_and_a_spare_one_scores_nothing():
    first, second, third = (html_table(f"<td>{word}") for word in ("north", "lake", "2024"))
    assert tables.tables_score([second, first], [first, second, third]) == pytest.approx(2 / 3)


def test_a_table_that_loops_is_cut_up_without_changing_its_score(monkeypatch):
    rows = [f"<td>{number}<td>{number * 7}" for number in range(8)]
    looping, right = html_table(*rows, *rows[-1:] * 50), html_table(*rows)
    whole = tables.teds(looping, right)
    monkeypatch.setattr(tables, "_MOST_NODE_PAIRS", 1)
    assert tables.teds(looping, right) == whole == pytest.approx(25 / 175)


@pytest.mark.parametrize("unit", ["the ", "\\alpha+", "A whole sentence that comes again and again.\n\n", "。"])
def test_a_loop_is_seen_unless_the_page_prints_it(unit):
    looping = PROSE + unit * 300
    assert score_page(looping, PROSE)["failures", "looping"] == 1
    assert score_page(looping, looping)["failures", "looping"] == 0


def test_running_heads_are_no_loop():
    pages = [f"Journal of Lakes, volume twelve, page heading\n\n{number} {number**9}" for number in range(40)]
    assert score_page("\n\n".join(pages), PROSE)["failures", "looping"] == 0


def test_wordnet_is_used_only_when_asked_for(monkeypatch):
    class Lexicon:
        def synsets(self, word):
            return [self] if word == "pond" else []

        def lemmas(self):
            return [self]

        def name(self):
            return "lake"

    monkeypatch.setattr(metrics, "synonyms", lambda use: Lexicon() if use else metrics.NoSynonyms())
    without, with_ = (score_page("a pond", "a lake", Settings(wordnet=use))["all", "meteor"] for use in (False, True))
    assert (without, with_) == pytest.approx((0.25, 1 - 0.5 / 8))
    assert "meteor:exact+stem+wordnet" in Settings(wordnet=True).signature("page", 1)


def test_missing_wordnet_data_is_an_error(monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [])
    with pytest.raises(TorroneError, match=r"nltk\.downloader wordnet"):
        evaluate([], settings=Settings(wordnet=True))


def tally(values, pages_each=1):
    docs = [str(number) for number in range(len(values)) for _ in range(pages_each)]
    return Tally.of(docs, [{F1: value} for value in values for _ in range(pages_each)])


def test_the_interval_is_as_wide_as_theory_says_and_follows_the_seed():
    values = np.random.default_rng(1).uniform(size=200)
    found = estimate(tally(values), Settings())[F1]
    half = 1.96 * values.std() / math.sqrt(len(values))
    assert found.interval == pytest.approx((values.mean() - half, values.mean() + half), abs=0.15 * half)
    assert found == estimate(tally(values), Settings())[F1] != estimate(tally(values), Settings(seed=1))[F1]


def test_more_pages_of_the_same_documents_do_not_narrow_the_interval():
    few, many = (estimate(tally([0.1, 0.5, 0.6, 0.9], pages), Settings())[F1] for pages in (1, 50))
    assert many.interval == pytest.approx(few.interval)
    assert estimate(tally([0.5], 50), Settings())[F1].interval is None


def test_the_test_is_paired():
    values = np.linspace(0.1, 0.8, 5)
    difference = compare(tally(values + 0.01), tally(values), Settings(resamples=4000))[F1]
    assert difference.interval == pytest.approx((0.01, 0.01))
    # Of the 32 ways to swap five documents, two are as extreme.
    assert difference.p_value == pytest.approx(2 / 32, abs=0.015)
    assert compare(tally(values), tally(values), Settings())[F1].p_value == 1

"""Hindi, Chinese, Russian and Arabic: papers printed by Chromium, and text layers as TeX engines write them."""

import random
from dataclasses import replace

import pytest

from benchmarks.chromium import CHROMIUM, open_browser
from benchmarks.scripts.papers import LANGUAGES, Author, Item, Paper, Run, damaged, read_words
from benchmarks.scripts.producers import Layout, print_with_chromium
from dataset_builder.align.deciphering import Cipher
from dataset_builder.align.lexicon import Lexicon, drawn_as
from dataset_builder.folding import UNKNOWN, fold
from dataset_builder.pdf.bidi import in_reading_order
from dataset_builder.pdf.content import Content
from dataset_builder.pdf.reading import open_pdf, read_print
from dataset_builder.pdf.shapes import Drawn, Shape
from dataset_builder.pipeline import build_pages, choose_pdf
from dataset_builder.readers.jats import read_jats
from dataset_builder.results import Reason
from dataset_builder.writing_systems import runs_leftward

FONTS = {"hi": "Lohit Devanagari", "zh": "WenQuanYi Micro Hei", "ru": "DejaVu Serif", "ar": "Amiri"}


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    with open_browser() as opened:
        yield opened


@pytest.fixture(scope="module")
def printed(browser):
    papers = {language: Author(language, read_words(language, 1), "test").paper(2, 3) for language in LANGUAGES}
    return {key: (paper, print_with_chromium(paper, Layout(FONTS[key]), browser)) for key, paper in papers.items()}


def document_of(paper):
    return read_jats(paper.jats(), "paper.xml")[0]


def build(paper, pdf):
    return list(build_pages(document_of(paper), pdf, "paper.pdf"))


def outcomes(paper, pdf):
    return [result.reason or result.markdown for result in build(paper, pdf)]


def ending_in(paper, *runs):
    """The first page, with these runs amid the words of one more paragraph."""
    words = [run for run in paper.pages[1][-1].runs if run.kind == "word"]
    space = Run("" if paper.language == "zh" else " ", "plain")
    parts = [part for run in (*words[:3], *runs, *words[3:9]) for part in (space, run)][1:]
    return Paper(paper.language, ((*paper.pages[0], Item("paragraph", tuple(parts))),))


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_page_gets_exactly_the_text_that_it_was_given(printed, language):
    paper, pdf = printed[language]
    assert outcomes(paper, pdf) == paper.labels()


@pytest.mark.parametrize("language", ["hi", "zh", "ar"])
@pytest.mark.parametrize("kind", ["word changed", "word dropped", "word added", "letter dropped"])
def test_a_source_with_another_word_is_rejected(printed, language, kind):
    paper, pdf = printed[language]
    assert all(result.reason for result in build(damaged(paper, kind, random.Random(0)), pdf))


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_right_to_left_page_reads_the_same_when_turned(printed, degrees):
    with open_pdf(printed["ar"][1], "paper.pdf") as pdf:
        upright = read_print(pdf).key
        pdf[1].set_rotation(degrees)
        assert read_print(pdf).key == upright


def test_boxes_on_a_right_to_left_page_lie_on_their_text(printed):
    first, _ = build(*printed["ar"])
    assert first.blocks[1].kind == "heading"
    assert first.blocks[1].box[0] > first.size[0] / 2


def test_a_mismatch_shows_the_printed_word_where_it_stands(printed, browser):
    paper = printed["ar"][0]
    pdf = print_with_chromium(ending_in(paper, Run("زجزجز")), Layout(FONTS["ar"]), browser)
    (result,) = build(ending_in(paper), pdf)
    (mismatch,) = result.mismatches
    assert mismatch.printed == "زجزجز"
    assert mismatch.boxes[0][0] > result.size[0] / 2


@pytest.mark.parametrize("words", [("8", "GPS"), ("GPS", "8"), ("12", "34", "DNA"), ("(GPS)", "50%"), ("[3,", "4]")])
def test_the_source_orders_what_stands_amid_right_to_left_text(printed, browser, words):
    paper = ending_in(printed["ar"][0], *(Run(word, "latin") for word in words))
    assert outcomes(paper, print_with_chromium(paper, Layout(FONTS["ar"]), browser)) == paper.labels()


@pytest.mark.parametrize(
    ("language", "word"),
    [("hi", "\u095bमीन"), ("hi", "क्\u200dषमा"), ("ar", "ﺍﻟﻨﻬﺮ"), ("ar", "می\u200cرود"), ("ru", "сло\u0438\u0306")],
)
def test_a_label_keeps_the_sources_code_points(printed, browser, language, word):
    paper = ending_in(printed[language][0], Run(word))
    assert outcomes(paper, print_with_chromium(paper, Layout(FONTS[language]), browser)) == paper.labels()


@pytest.mark.parametrize("phrase", ["رطوبة التربة", "(النهر)", "שלום עולם", "आर्थिक नीति", "বিজ্ঞানের কর্ম"])
def test_a_left_to_right_paper_may_quote_another_script(printed, browser, phrase):
    paper = ending_in(printed["ru"][0], Run(phrase))
    assert outcomes(paper, print_with_chromium(paper, Layout("DejaVu Serif"), browser)) == paper.labels()


def test_a_russian_letter_with_a_mark_is_another_letter(printed, browser):
    paper = ending_in(printed["ru"][0], Run("всё"), Run("мои"))
    pdf = print_with_chromium(paper, Layout(FONTS["ru"]), browser)
    assert outcomes(ending_in(printed["ru"][0], Run("все"), Run("мой")), pdf) == paper.labels()


def test_chinese_that_only_the_print_has_gets_no_spaces(printed, browser):
    source = ending_in(printed["zh"][0])
    title, *rest = source.pages[0]
    byline = Item("paragraph", (Run("北方大学水文研究所GPS小组，" * 5),))
    paper = replace(source, pages=((title, byline, *rest),))
    assert outcomes(source, print_with_chromium(paper, Layout(FONTS["zh"]), browser)) == paper.labels()


def test_the_pdf_of_a_right_to_left_paper_is_told_from_others(printed):
    assert choose_pdf(document_of(printed["ar"][0]), {key: pdf for key, (_, pdf) in printed.items()}) == "ar"


def test_a_page_whose_content_cannot_be_read_again_is_rejected(printed, browser, monkeypatch):
    read = Content.read
    monkeypatch.setattr(Content, "read", lambda self, index, *rest: read(self, 99 * index, *rest))
    pages = printed["hi"][0].pages
    paper = Paper("hi", (pages[0], pages[1][1:]))
    first, second = outcomes(paper, print_with_chromium(paper, Layout(FONTS["hi"]), browser))
    assert first == paper.labels()[0]
    assert isinstance(second, Reason)


@pytest.mark.parametrize(
    ("word", "glyphs", "shown"),
    [
        ("दिल", "ि द ल", True),
        ("दलि", "ि द ल", False),
        ("दिल", "द ि ल", False),
        ("कर्म", "क म र्", True),
        ("क्रम", "क म र्", False),
        ("कार्यों", "क ा य ा र्ें", True),
        ("स्थिति", "ि स् थ ि त", True),
        ("कमला", "क म ा ल", False),
        ("الأرض", "ا لا \u0654 ر ض", True),
        ("الأرض", "ا لا ر ض", False),
        ("كتب", "ب ت ك", False),
    ],
)
def test_parts_may_move_only_within_their_syllable(word, glyphs, shown):
    assert drawn_as(word, glyphs.split()) is shown


def test_keys_keep_the_marks_that_make_another_word():
    assert fold("कर्म") != fold("करम")
    assert fold("أن") != fold("إن")
    assert fold("ﻻ") == fold("لـا")


def read(source, *words):
    """Each printed word is its glyphs' texts. A number is an unmapped glyph, which over 50 takes no room."""
    shaped = [
        tuple(
            Shape(0, int(text), UNKNOWN, int(text) > 50)
            if text.isdecimal()
            else Shape(0, ord(text[0]), text, text == "ं")
            for text in word.split()
        )
        for word in words
    ]
    cipher = Cipher(shaped, Lexicon([source]))
    return " ".join((cipher.spellings(word) or ["?"])[0] for word in shaped)


def test_an_unmapped_conjunct_is_learned_from_the_source():
    assert read("यह क्षमा और रक्षा है", "य ह", "7 म ा", "औ र", "र 7 ा", "ह ै") == "यह क्षमा और रक्षा है"


def test_a_glyph_has_one_meaning_throughout():
    words = "य ह", "7 म ा", "औ र", "र 7 ा", "ह ै", "क 7 ा", "थ ी"
    assert read("यह क्षमा और रक्षा है कथा थी", *words) == "यह क्षमा और रक्षा है ? थी"


def test_a_vowel_drawn_with_its_mark_leaves_a_blank_glyph():
    assert read("यह बिंदु है", "य ह", "7 ब 99 द ु", "ह ै") == "यह बिंदु है"


def test_a_glyph_that_takes_room_is_never_blank():
    assert read("यह कम है", "य ह", "क 7 म", "ह ै") == "यह ? है"


def test_a_glyph_named_for_a_letter_that_the_source_never_uses_is_learned():
    assert read("هو تثبت من", "ه و", "ٺ ث ب ت", "م ن") == "هو تثبت من"


@pytest.mark.parametrize(
    ("glyphs", "word"),
    [("क ा ं ल े", "कांले"), ("क ा ि ल", "कालि"), ("क ल र्", "कर्ल"), ("क ा े ल", "कोल"), ("ल क र्", ""), ("ल ा े", "")],
)
def test_a_word_that_the_source_lacks_is_spelled_by_syllables_that_leave_no_doubt(glyphs, word):
    assert Lexicon(["का लें कि को र्ल"]).by_syllables(glyphs.split()) == word


def test_a_mark_whose_text_lacks_a_part_is_learned():
    assert read("घर में हम", "घ र", "म ं", "ह म") == "घर में हम"


def test_one_word_of_the_source_does_not_overrule_a_mapped_letter():
    assert read("यह काम है", "य ह", "क म", "ह ै") == "यह ? है"


@pytest.mark.parametrize(
    ("seen", "expected"),
    [
        ("د ج (GPS) ب ا", "اب(GPS)جد"),
        ("د )ج( ب ا", "اب(ج)د"),
        ("د (GPS ج) ب", "ب(جGPS)د"),
        ("ج ،x<12.5 ب", "بx<12.5،ج"),
        (".GPS ب", "بGPS."),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_reading_order_is_the_same_from_whichever_side_a_line_is_drawn(seen, expected, step):
    """`seen` runs from left to right. Brackets are named by their look or, in the second case, by their role."""
    glyphs = [
        Drawn((Shape(0, ord(text), text),), 5 * at, 5 * at + 5, 20, 10, 0, 0, white=False)
        for at, text in enumerate(seen)
        if text != " "
    ][::step]
    ordered = list(in_reading_order(glyphs, {id(glyph) for glyph in glyphs if runs_leftward(glyph.text)}, 500))
    assert "".join(glyph.text for glyph in ordered) == expected
    assert ordered == sorted(ordered, key=lambda glyph: glyph.left)

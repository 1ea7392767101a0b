"""Drafts save steps and never change the text, and a page that ends leaves its place at once."""

from dataclasses import replace

import pytest
from building import paper
from hypothesis import given, settings
from hypothesis import strategies as st
from models import ScriptedModel, page_image, reciting

from model.decoding import decode
from model.inputs.files import Scan
from model.pages import Page, convert_pages
from model.settings import Checks

PARAGRAPHS = paper("drafts", 1, 3).pages[0]
TAGGED = "".join(f"<text><loc_9><loc_{top}>{text}</text>\n" for top, text in enumerate(PARAGRAPHS))


def written(text, text_layer, **checks):
    model = ScriptedModel(lambda _: reciting(text))
    [(_, decoded)] = decode(model, [Scan(page_image("x"), text_layer)], Checks(**checks))
    return model.text(decoded.tokens), model.steps


def in_lines(text):
    """As pdfium gives it, with its mark for a hyphen that ends a line."""
    lines = [text[start : start + 60] for start in range(0, len(text), 60)]
    return "".join(f"{line}\r\n" if line[-1] == " " else f"{line}\x02" for line in lines)


@pytest.mark.parametrize("order", [1, -1])
def test_the_text_layer_saves_most_steps_in_any_order_of_its_blocks(order):
    text, steps = written(TAGGED, "\r\n".join(map(in_lines, PARAGRAPHS[::order])))
    assert text == TAGGED
    assert steps < len(TAGGED) / 5


def test_what_a_page_repeats_saves_steps_without_a_text_layer():
    table = "".join(f"<fcel>Sample {number}<fcel>not detected<nl>" for number in range(40))
    text, steps = written(table, "")
    assert text == table
    assert steps < len(table) / 4


def test_a_draft_stops_at_the_length_limit():
    assert written(PARAGRAPHS[0], PARAGRAPHS[0], max_tokens=50)[0] == PARAGRAPHS[0][:50]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    *[st.lists(st.sampled_from(["the", "lake", " ", "\n", "<", ">", "12", "é", "**", "\x02", "."])).map("".join)] * 2
)
def test_no_text_layer_changes_the_text(text, junk):
    assert written(text * 3, text + junk + text)[0] == text * 3


def test_short_pages_pass_a_long_one_in_its_batch():
    model = ScriptedModel(lambda image: reciting("abcdefghijklmnopqrstuvwxyz"[: image.width - 100]))
    model.traits = replace(model.traits, drafts=False)
    scans = [Scan(page_image("x", (100 + length, 100))) for length in (26, 5, 5, 5, 5)]
    assert [index for index, _ in decode(model, scans, Checks())] == [1, 2, 3, 4, 0]
    assert model.steps == 27


def test_a_batch_that_runs_out_of_memory_goes_on_smaller():
    model = ScriptedModel(lambda _: reciting("Text."))
    batch = model.batch

    def scarce(slots):
        if slots > 3:
            raise RuntimeError("out of memory")
        return batch(slots)

    model.batch = scarce
    pages = [Page("a", number, Scan(page_image("Text"))) for number in range(1, 10)]
    results = [(each.page, each.status) for _, each in convert_pages(model, pages, batch_size=8)]
    assert sorted(results) == [(number, "ok") for number in range(1, 10)]
    assert model.most_at_once == 2

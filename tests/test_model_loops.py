"""Loops are stopped and retried row by row, and text that is only monotonous is left alone."""

import random
import re
from itertools import cycle

import pytest
from building import paper
from models import ScriptedModel, looping, page_image, reciting

from benchmarks.page_checks import is_stopped_in_time, tokens_until_stopped
from model.decoding import decode
from model.inputs.files import Scan
from model.repetition import variance_signal
from model.results import Status, Transcript
from model.settings import Checks

FLAT = cycle([20.0])


def pieces(text):
    return re.findall(r" ?[A-Za-z]+|\d{1,3}|.", text, re.DOTALL)


def unsure():
    rng = random.Random(0)
    return iter(lambda: rng.uniform(0, 40), None)


def run(*scripts, **checks):
    model = ScriptedModel(lambda image: scripts[image.width - 100])
    scans = [Scan(page_image("x", (100 + number, 100))) for number in range(len(scripts))]
    return [decoded.transcript(model) for _, decoded in sorted(decode(model, scans, Checks(**checks)))]


def test_planted_loops_are_stopped_in_time():
    label, rng = pieces(" ".join(paper("loops", 1, 6).pages[0])), random.Random(0)
    assert all(is_stopped_in_time(label, period, rng) for period in [1, 2, 3, 99, 100, 101, 300, *range(5, 300, 13)])


@pytest.mark.parametrize(
    "row",
    [
        "{} & 0.00 & 0.00 & 0.00 & 0.00 & 1.00 \\\\\n",
        "Sample {} & \\(0.0\\pm 0.0\\) & \\(0.0\\pm 0.0\\) \\\\\n",
        "{} & Yes & No & No & not detected & not detected \\\\\n",
        "<fcel>Patient {}<fcel>-<fcel>-<ecel><ecel><fcel>negative<nl>",
    ],
)
def test_a_long_table_of_like_values_is_no_loop_even_for_a_sure_model(row):
    assert tokens_until_stopped(pieces("".join(map(row.format, range(150)))), FLAT) is None


def test_coordinates_do_not_hide_a_loop():
    blocks = "".join(f"<text><loc_9><loc_{top}><loc_400><loc_{top + 7}>Again.</text>\n" for top in range(400))
    assert tokens_until_stopped(pieces(blocks), unsure()) == 400


def test_a_loop_that_counts_is_stopped_only_if_the_logits_are_flat():
    references = pieces("".join(f"* [{number}] A. Author, The same title again, in press.\n\n" for number in range(90)))
    assert tokens_until_stopped(references, FLAT) < 500
    assert tokens_until_stopped(references, unsure()) is None


def test_the_signal_is_the_variance_of_windowed_variances():
    assert variance_signal([5.0, 30.0, 11.0] * 100) == pytest.approx(0)
    assert variance_signal([0.0] * 15 + [15.0]) == pytest.approx(49)


def test_a_loop_is_retried_from_its_good_part():
    [transcript] = run(looping("Start. ", "again ", way_out="Zed."))
    assert (transcript.status, transcript.retried) == (Status.OK, True)
    assert re.fullmatch(r"Start\. (again )+Zed\.", transcript.text)
    assert len(transcript.text) < 30


def test_a_second_loop_keeps_the_good_part():
    assert run(looping("Start.", "again ")) == [Transcript("Start.again ", Status.LOOPING, 12, retried=True)]


def test_a_page_ends_alike_whatever_its_batch_mates_do():
    long = paper("long", 1, 3).pages[0]
    scripts = [looping("A.", "ha"), reciting("Short."), reciting(" ".join(long)), reciting(""), looping("", "b ", "Z")]
    together = run(*scripts, max_tokens=900)
    assert together == [run(script, max_tokens=900)[0] for script in scripts]
    assert [each.status for each in together] == ["looping", "ok", "truncated", "ok", "ok"]


def test_without_the_check_a_loop_runs_to_the_limit():
    [transcript] = run(looping("", "ab"), loops=False, max_tokens=1000)
    assert (transcript.status, transcript.tokens) == (Status.TRUNCATED, 1000)

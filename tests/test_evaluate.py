import csv
import json
import shutil

import pytest
from building import torrone, write_files
from click.testing import CliRunner
from reporting import build_mixed, change_entry

from dataset_builder.cli import main
from dataset_builder.dataset import Dataset
from dataset_builder.errors import TorroneError
from dataset_builder.export import export
from dataset_builder.results import Reason, Scores
from evaluation.evaluate import evaluate
from evaluation.measures import GROUPS, METRICS

DISTANCE = ("all", "edit_distance")


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return build_mixed(tmp_path_factory.mktemp("evaluate"))


@pytest.fixture
def copy(dataset, tmp_path):
    return shutil.copytree(dataset.parent, tmp_path / "copy") / dataset.name


@pytest.fixture
def rows(dataset):
    return [{"doc": pair.doc, "page": pair.page, "markdown": pair.markdown} for pair in Dataset(dataset)]


def jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def run(*arguments):
    return CliRunner().invoke(main, ["evaluate", "--workers", "1", *map(str, arguments)])


def whole_documents(rows, folder):
    texts = {row["doc"]: "\n\n".join(each["markdown"] for each in rows if each["doc"] == row["doc"]) for row in rows}
    return write_files(folder, {f"{doc}/{doc}.md": text.encode() for doc, text in texts.items()})


def test_every_kind_of_input_matches_every_other(dataset, rows, tmp_path):
    export(Dataset(dataset), "benchmark", tmp_path / "export")
    kinds = [dataset, dataset / "test.jsonl", jsonl(tmp_path / "rows.jsonl", rows), tmp_path / "export" / "references"]
    for references in kinds:
        evaluation = evaluate(kinds, references)
        assert (evaluation.unit, evaluation.documents, list(evaluation.warnings())) == ("page", 3, [])
        assert {(each.scores[DISTANCE].mean, each.scores[DISTANCE].count) for each in evaluation.systems} == {(0, 28)}


def test_json_has_the_four_groups_and_names_what_did_not_match(dataset, rows, tmp_path):
    rows[0]["doc"], lost = "stranger", f"{rows[0]['doc']}-1"
    rows[1]["markdown"], rows[2]["status"] = None, "looping"
    result = torrone("evaluate", jsonl(tmp_path / "rows.jsonl", rows), dataset, "--split", "test", "--json")
    fields = json.loads(result.stdout)
    assert result.returncode == 0
    assert all(tuple(fields[group]) == METRICS for group in GROUPS)
    assert (fields["all"]["f1"], fields["tables"]["f1"]) == (pytest.approx(26 / 28), None)
    assert fields["failures"] == pytest.approx({"missing": 1 / 28, "empty": 1 / 28, "looping": 1 / 28})
    assert (fields["missing"], fields["unmatched"]) == ([lost], ["stranger-1"])
    assert lost in result.stderr and "stranger-1" in result.stderr
    assert "protocol:fair|unit:page|meteor:exact+stem|" in fields["signature"]


def test_workers_change_nothing(rows, tmp_path):
    many = [row | {"doc": f"{row['doc']}{copy}"} for row in rows for copy in range(3)]
    references = jsonl(tmp_path / "references.jsonl", many)
    predictions = jsonl(tmp_path / "cut.jsonl", [row | {"markdown": row["markdown"][n:]} for n, row in enumerate(many)])
    alone, together = (torrone("evaluate", predictions, references, "--json", "--workers", n).stdout for n in (1, 2))
    assert alone == together
    assert 0 < json.loads(alone)["all"]["edit_distance"] < 1


def test_whole_documents_on_either_side(dataset, rows, tmp_path):
    folder = whole_documents(rows, tmp_path / "whole")
    for evaluation in (evaluate([folder, dataset], dataset), evaluate(dataset, folder), evaluate(folder, folder)):
        assert "unit:document" in evaluation.signature
        assert {(each.scores[DISTANCE].mean, each.scores[DISTANCE].count) for each in evaluation.systems} == {(0, 3)}


def test_a_document_with_a_rejected_page_is_not_scored_whole(copy, rows, tmp_path):
    change_entry(copy, "whole", 2, reason=Reason.TEXT_DIFFERS)
    evaluation = evaluate(whole_documents(rows, tmp_path / "whole"), copy)
    assert list(evaluation.left_out.values()) == [["whole"]]
    assert evaluation.systems[0].scores[DISTANCE].count == 2


def test_a_document_whose_name_ends_in_a_number(tmp_path):
    references = jsonl(tmp_path / "rows.jsonl", [{"doc": "a-7", "page": page, "markdown": "text"} for page in (1, 2)])
    evaluation = evaluate(write_files(tmp_path / "out", {"a-7.txt": b"text\n\ntext"}), references)
    assert (evaluation.unit, evaluation.systems[0].scores[DISTANCE].mean) == ("document", 0)


def test_a_converted_folder_is_read_by_its_rows_also_if_each_page_was_a_file(dataset, rows, tmp_path):
    rows[0]["status"] = "looping"
    excerpts = [row | {"doc": f"{row['doc']}-{row['page']}", "page": 1} for row in rows]
    for name, written in (("papers", rows), ("excerpts", excerpts)):
        jsonl(write_files(tmp_path / name, {"long.mmd": b"whole"}) / "predictions.jsonl", written)
    evaluation = evaluate([tmp_path / "papers", tmp_path / "excerpts"], dataset)
    assert (evaluation.unit, evaluation.documents, list(evaluation.warnings())) == ("page", 3, [])
    for system in evaluation.systems:
        assert (system.scores[DISTANCE].mean, system.scores["failures", "looping"].mean) == (0, 1 / 28)


def test_nougats_results_stand_alone(tmp_path):
    path = tmp_path / "results.json"
    path.write_text(json.dumps({"predictions": ["abcd", ""], "ground_truths": ["abcx", "lost"], "bleu_accuracy": 0}))
    scores = [json.loads(run(path, "--json", "--protocol", each).stdout) for each in ("nougat", "fair")]
    assert [each["all"]["edit_distance"] for each in scores] == [0.25, 0.625]


def test_the_baseline_leaves_out_labels_from_the_text_layer(copy):
    change_entry(copy, "whole", 1, scores=Scores(1, 1, from_pdf=0.9))
    result = run(copy, "--baseline", "--json")
    fields = json.loads(result.stdout)
    assert fields["counts"]["all"]["f1"] == 27
    assert 0.99 < fields["all"]["f1"] < 1
    assert "whole-1" in result.stderr
    assert evaluate([], copy, baseline=True).signature == fields["signature"]


def test_the_baseline_finds_moved_pdfs(copy):
    moved = (copy.parent / "papers").rename(copy.parent / "moved")
    with pytest.raises(TorroneError, match="--pdfs"):
        evaluate([], copy, baseline=True)
    assert evaluate([], copy, baseline=True, pdfs=moved).systems[0].missing == []


def test_two_systems_in_every_format(dataset, rows, tmp_path):
    good, bad = jsonl(tmp_path / "good.jsonl", rows), jsonl(tmp_path / "bad_one.jsonl", rows[:14])
    output = {each: run(good, bad, dataset, "--format", each).stdout for each in ("table", "json", "csv", "latex")}
    fields = json.loads(output["json"])
    assert all(fields["signature"] in text for text in output.values())
    assert fields["systems"][str(bad)]["against_first"]["all"]["f1"]["mean"] == -0.5
    [row] = [row for row in csv.DictReader(output["csv"].splitlines()) if row["metric"] == "missing" and row["p_value"]]
    assert (row["system"], row["mean"], row["difference"]) == (str(bad), "0.5", "0.5")
    assert f"{bad} minus {good}" in output["table"] and "-50.0" in output["table"]
    assert "bad\\_one.jsonl & all & $0.500_{" in output["latex"]


ROW = b'{"doc": "long", "page": 1, "markdown": "a"}\n'


@pytest.mark.parametrize(
    ("files", "messages"),
    [
        ({"in": ROW + b'{"doc": \n\n[1]\n{"doc": "a"}'}, ["line 2 (not JSON", "line 4", "line 5", "`markdown`"]),
        ({"in": ROW + ROW}, ["long-1 (line 1, line 2)"]),
        ({"in": ROW.replace(b"1", b"0")}, ["line 1", ">= 1"]),
        ({"in/a.md": b"", "in/a.txt": b""}, ["a (a.md, a.txt)"]),
        ({"in/a.md": b"caf\xe9"}, ["a.md: not UTF-8"]),
        ({"in/a.pdf": b""}, ["nothing to score"]),
        ({"in/long_p1.md": b"a"}, ["no name matches", "long_p1", "long-1"]),
    ],
)
def test_bad_predictions_are_named(dataset, tmp_path, files, messages):
    result = run(write_files(tmp_path, files) / "in", dataset)
    assert (result.exit_code, result.stdout) == (2, "")
    assert [each for each in (str(tmp_path / "in"), *messages) if each not in result.stderr] == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rows"], "expected Nougat's results"),
        (["uneven"], "1 predictions for 0 references"),
        (["rows", "rows", "rows"], "each named once"),
        (["rows", "--baseline"], "must be a dataset"),
        (["rows", "rows", "--split", "test"], "no split"),
        (["rows", "rows", "--max-from-pdf", "0.5"], "only a dataset records"),
        (["rows", "rows", "--report", "."], "is not a report"),
    ],
)
def test_wrong_usage(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(write_files(tmp_path, {"rows": ROW, "uneven": b'{"predictions": [""], "ground_truths": []}'}))
    result = run(*arguments)
    assert result.exit_code == 2
    assert message in result.stderr

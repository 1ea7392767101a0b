"""Building again: after changes, with further inputs, and in shards."""

import shutil

import pytest
from building import contents, documents, outcomes, paper, save_papers, write_files

from dataset_builder.build import build
from dataset_builder.dataset import Dataset
from dataset_builder.errors import TorroneError
from dataset_builder.runner import recipe
from dataset_builder.store.index import index_dataset


@pytest.fixture
def inputs(tmp_path):
    return save_papers(tmp_path / "in", "a", "b", "c")


@pytest.fixture
def out(inputs, tmp_path):
    build(inputs, tmp_path / "out", workers=2)
    return tmp_path / "out"


def assert_as_if_fresh(inputs, out, **options):
    build(inputs, out.with_name("fresh"), workers=1, **options)
    assert contents(out) == contents(out.with_name("fresh"))


def test_a_finished_build_is_left_as_it_is(inputs, out):
    files = {path: path.stat().st_ino for path in out.rglob("*.*")}
    assert build(inputs, out).reused == 3
    assert files == {path: path.stat().st_ino for path in out.rglob("*.*")}
    assert_as_if_fresh(inputs, out)


def test_deleted_indexes_and_documents_are_noticed(inputs, out):
    (out / "train.seek.map").unlink()
    build(inputs, out)
    assert_as_if_fresh(inputs, out)
    shutil.rmtree(next(out.glob("documents/*/b")))
    build(inputs / "a.html", out)
    assert set(outcomes(out)) == {"a", "c"}


def test_changed_inputs_leave_no_stale_page(inputs, out):
    paper("shorter", pages=1).save(inputs, "a")
    (inputs / "b.pdf").write_bytes(b"")
    assert build(inputs, out).reused == 1
    assert_as_if_fresh(inputs, out)


@pytest.mark.parametrize(("options", "reused"), [({"dpi": 72}, 0), ({"split": "test"}, 3), ({"timeout": 99}, 3)])
def test_changed_settings_rebuild_what_depends_on_them(inputs, out, options, reused):
    assert build(inputs, out, **options).reused == reused
    assert_as_if_fresh(inputs, out, **options)


def test_changed_code_rebuilds(inputs, out, monkeypatch):
    monkeypatch.setattr(recipe, "builder_version", lambda: "newer")
    assert build(inputs, out).reused == 0


def test_damaged_documents_are_built_again(inputs, out):
    next(out.glob("documents/*/a/02.png")).unlink()
    next(out.glob("documents/*/b/meta.json")).write_text("{")
    with pytest.raises(TorroneError, match=r"b: meta\.json is missing or damaged"):
        index_dataset(out)
    assert build(inputs, out).reused == 1
    assert_as_if_fresh(inputs, out)


def test_moved_inputs_are_not_built_again(inputs, out):
    moved = inputs.rename(inputs.with_name("moved"))
    assert build(moved, out).reused == 3
    assert_as_if_fresh(moved, out)


def test_further_inputs_add_to_the_dataset(inputs, out):
    more = save_papers(inputs.with_name("more"), "d")
    build(more, out)
    assert_as_if_fresh([inputs, more], out)


def test_deleted_inputs_stay_until_pruned(inputs, out):
    for file in inputs.glob("a.*"):
        file.unlink()
    build(inputs, out)
    assert set(outcomes(out)) == {"a", "b", "c"}
    build(inputs, out, prune=True)
    assert_as_if_fresh(inputs, out)


def test_forgetting_the_pdf_folder_loses_nothing(inputs, out):
    before = contents(out)
    for pdf in inputs.glob("*.pdf"):
        pdf.unlink()
    build(inputs, out)
    assert contents(out) == before


def test_a_partner_that_arrives_later_leaves_no_row_behind(tmp_path):
    inputs = write_files(tmp_path / "in", {"html/a.html": paper("a").html(), "pdf/b.pdf": paper("b").pdf()})
    build(inputs, tmp_path / "out")
    assert outcomes(tmp_path / "out") == {"html/a": "no_pdf", "pdf/b": "no_source"}
    build(write_files(inputs, {"pdf/a.pdf": paper("a").pdf(), "html/b.html": paper("b").html()}), tmp_path / "out")
    assert outcomes(tmp_path / "out") == {"html/a": "built", "html/b": "built"}


def test_two_sources_with_one_name_are_both_kept(inputs, out):
    paper("namesake").save(other := inputs.with_name("other"), "a")
    ((_, renamed),) = build(other, out).renamed
    assert renamed.startswith("a~")
    assert (documents(out)["a"]["title"], documents(out)[renamed]["title"]) == (
        paper("a").title,
        paper("namesake").title,
    )
    assert build([other, inputs], out).reused == 4
    assert_as_if_fresh([inputs, other], out)


def test_a_failed_source_that_is_replaced_gives_up_its_name(tmp_path):
    inputs = write_files(tmp_path / "in", {"a.html": b"", "a.pdf": paper("a").pdf()})
    assert build(inputs, tmp_path / "out").failed
    (inputs / "a.html").unlink()
    build(write_files(inputs, {"a.xml": paper("a").jats()}), tmp_path / "out")
    assert outcomes(tmp_path / "out") == {"a": "built"}


def test_a_dataset_never_mixes_resolutions(inputs, out):
    before = contents(out)
    with pytest.raises(TorroneError, match="built at 96 dpi and is not among the inputs"):
        build(inputs / "a.html", out, dpi=72)
    assert contents(out) == before
    with pytest.raises(TorroneError, match="a shard cannot change"):
        build(inputs, out, dpi=72, shard="1/2")

    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build(inputs, out, dpi=72, progress=interrupt)
    with pytest.raises(TorroneError, match="still has 96 dpi"):
        index_dataset(out)


@pytest.mark.parametrize("files", [{"notes.txt": b"mine"}, {"dataset.json": b'{"name": "mine"}'}])
def test_a_folder_that_is_no_dataset_is_never_touched(inputs, tmp_path, files):
    with pytest.raises(TorroneError, match="not a dataset"):
        build(inputs, write_files(tmp_path / "mine", files))
    assert contents(tmp_path / "mine") == files


def test_a_dataset_inside_its_inputs_is_not_read_as_input(inputs):
    build(inputs, inputs / "out")
    shutil.copy(inputs / "a.html", inputs / "out/report.html")
    assert build(inputs, inputs / "out").papers == 3


@pytest.mark.parametrize("numbers", [(0, 1, 2), (1, 2, 3)])
def test_shards_add_up_to_the_whole(inputs, tmp_path, numbers):
    paper("a").save(save_papers(inputs, "d", "e"), "copy of a")
    (inputs / "e.html").unlink()
    out = tmp_path / "out"
    assert sum(build(inputs, out, shard=f"{number}/3").papers for number in numbers) == 6
    with pytest.raises(TorroneError, match="torrone index"):
        Dataset(out)
    assert index_dataset(out).kept == 8
    assert_as_if_fresh(inputs, out)

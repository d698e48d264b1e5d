import gzip

import pytest

from tests.corpora import add_corpus
from tests.semantic_corpus import add_classes, vectors_of
from workbench import WorkbenchError

CLEAN = "3 2\ncafé 0.5 -1\n1900 2 1e-1\nNA 3 4\n"
EXPECTED = {"café": [0.5, -1], "1900": [2, pytest.approx(0.1)], "NA": [3, 4]}


@pytest.fixture
def read(workspace, tmp_path):
    def run(content, name="v.txt", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        workspace.vectors_import("m", tmp_path / name, **options)
        return {word: vector.tolist() for word, vector in vectors_of(workspace, "m").items()}

    return run


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.partition("\n")[2].rstrip(),
        "\ufeff" + CLEAN.replace("\n", " \r\n\r\n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "  "),
    ],
)
def test_files_as_people_have_them(read, text):
    assert read(text) == EXPECTED


def test_gzip_and_the_limit(read):
    assert list(read(gzip.compress(CLEAN.encode()), "v.vec.gz", max_words=2)) == ["café", "1900"]


def test_classes_spaces_repeats_and_zeros(read):
    text = "take_VERB 1 2\nNew York_PROPN 3 4\ntake_VERB 5 6\nnil_NOUN 0 0\n</s> 1 1\n"
    assert read(text) == {"take/VERB": [1, 2], "New York/PROPN": [3, 4], "</s>": [1, 1]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("word,x,y\n", "line 1"),
        ("2 2\na 1 2\nb 1\n", "line 3: expected a word and 2 numbers"),
        ("2 2\na 1 2\nb 1 2 3\n", "line 3: expected a word and 2 numbers"),
        ("a 1 2\nb 1,5 2\n", "line 2: '1,5' is not a number"),
        ("a 1 2\nb nan 2\n", "line 2"),
        ("5 2\na 1 2\n", "announces 5 words and has 1"),
        (b"1 2\na \x00\x00\x80\x3f\xcd\xcc\x4c\xbe", "not binary"),
    ],
)
def test_faults_are_named_and_leave_no_model(workspace, read, content, message):
    with pytest.raises(WorkbenchError, match=message):
        read(content)
    assert workspace.vectors_list().table.is_empty()


def test_an_import_replaces_a_model_only_when_told_to(read):
    read(CLEAN)
    with pytest.raises(WorkbenchError, match="--replace"):
        read("a 1 2")
    assert read("a 1 2", replace=True) == {"a": [1, 2]}


@pytest.mark.parametrize("dimensions", [0, 10])
def test_exported_vectors_read_back_exactly(workspace, cli, tmp_path, dimensions):
    add_classes(workspace).vectors_build("built", dimensions=dimensions)
    assert cli("vectors", "export", "built", tmp_path / "v.txt").status == 0
    assert cli("vectors", "import", "copy", tmp_path / "v.txt").status == 0
    built, copy = (workspace.sql(f"FROM {m}.vectors ORDER BY word") for m in ("built", "copy"))
    assert built.equals(copy)
    assert cli("vectors", "list").table["source"].to_list() == ["classes", "v.txt"]


def test_a_damaged_model_is_named_and_can_be_removed(workspace, read):
    read(CLEAN)
    (workspace.folder.path / "models" / "bad.duckdb").write_bytes(b"no database")
    listed = workspace.vectors_list()
    assert listed.table["model", "words"].rows() == [("bad", None), ("m", 3)]
    assert "bad.duckdb" in listed.notes[0]
    workspace.vectors_remove("bad")
    assert workspace.vectors_list().table["model"].to_list() == ["m"]


@pytest.mark.parametrize(("attribute", "expected"), [(None, 0.5), ("lemma", 0)])
def test_what_tokens_are_looked_up_by(workspace, read, attribute, expected):
    read("saw 1 0\nsee 0 1\n", attribute=attribute)
    texts = [(f"d{n}", 1900, f"k {word}/see") for n, word in enumerate(["saw", "sees"] * 2)]
    table = add_corpus(workspace, "c", texts).usages('"k"', vectors="m", min_items=1).table
    assert table["x"].abs().to_list() == pytest.approx([expected] * 4)

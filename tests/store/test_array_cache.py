"""The mapped cache only saves time: whatever happens to it, the results stay the same."""

import gc
import mmap
import os
import shutil
import subprocess
import sys
import time
from collections import namedtuple
from random import Random

import numpy as np
import polars as pl
import pytest

from workbench import Workspace
from workbench.query.search import find
from workbench.store import array_cache, finders, index, lexicon, sieves
from workbench.store import corpus as stored
from workbench.store.corpus import StoredCorpus

SIZE = 3_000
COMMON_VALUES = 12  # It shapes the files, so every process that writes them must have the same.
not_on_windows = pytest.mark.skipif(
    sys.platform == "win32", reason="Windows lets nobody change or delete a mapped file"
)


@pytest.fixture(autouse=True)
def _as_if_large(monkeypatch):
    monkeypatch.setattr(array_cache, "SMALLEST_MAPPED", 2_000)
    monkeypatch.setattr(stored, "SMALLEST_INDEXED", 0)
    monkeypatch.setattr(sieves, "FEWEST_FOR_CLASSES", 0)
    monkeypatch.setattr(sieves, "_POSITIONS_FOR_A_CODE", 0)
    monkeypatch.setattr(index, "COMMON_VALUES", COMMON_VALUES)
    monkeypatch.setattr(lexicon, "SMALLEST_CACHED", 0)
    monkeypatch.setattr(finders, "_COST_OF_A_SCAN", 1_000)
    monkeypatch.setattr(finders, "_COST_OF_A_COMPILED_SCAN", 1_000)


def add_corpus(workspace, name="c", seed=0):
    """Imports random sentences of five tokens, each headed by its first. Returns the tokens."""
    random, at = np.random.default_rng(seed), np.arange(SIZE)
    words = random.zipf(1.5, SIZE) % 300
    tokens = pl.DataFrame(
        {
            "document": [f"d{n}" for n in at // 100],
            "year": 1900 + at // 100,
            "sentence": at // 5,
            "id": at % 5 + 1,
            "word": [f"w{n}" for n in words],
            "lemma": [f"l{n // 2}" for n in words],
            "pos": random.choice(["A", "B", "C"], SIZE),
            "head": np.minimum(at % 5, 1),
            "dep": np.where(at % 5, "dep", "root"),
        }
    )
    source = workspace.folder.path.with_name(f"{name}.parquet")
    tokens.write_parquet(source)
    Workspace(workspace.folder.path).import_corpus(name, source, replace=True)
    return tokens


def opened(workspace, name="c"):
    return StoredCorpus(workspace.folder.file("corpus", name))


def assert_right(corpus, tokens):
    first_word = pl.col("word").first().over("sentence")
    conditions = {
        '"w1"': pl.col("word") == "w1",
        '[lemma="l1|l40"]': pl.col("lemma").is_in(["l1", "l40"]),
        '[pos="A" & word!="w3"]': (pl.col("pos") == "A") & (pl.col("word") != "w3"),
        '[head[word="w2"]]': (first_word == "w2") & (pl.col("head") > 0),
    }
    for query, condition in conditions.items():
        assert (
            find(corpus, query).start.tolist()
            == tokens.select(pl.arg_where(condition))[:, 0].to_list()
        )
    assert corpus.sentence_edges.tolist() == list(range(0, SIZE + 1, 5))
    assert corpus.texts("lemma", np.arange(SIZE)).equals(tokens["lemma"])


def cached_files(workspace, pattern="*.arrays"):
    return sorted((workspace.folder.path / "cache" / "arrays").glob(f"*/{pattern}"))


def filled(workspace, name="c", seed=0):
    tokens = add_corpus(workspace, name, seed)
    assert_right(opened(workspace, name), tokens)
    gc.collect()  # so that nothing is mapped
    return tokens


def test_a_later_process_maps_the_files_and_reads_no_tokens(workspace, monkeypatch):
    tokens = filled(workspace)
    corpus = opened(workspace)
    _ = corpus.documents
    monkeypatch.setattr(corpus, "cursor", None)
    assert_right(corpus, tokens)
    owner = corpus.codes
    while isinstance(owner, np.ndarray):
        owner = owner.base
    assert isinstance(owner.obj, mmap.mmap)


def overwrite(path):
    """Other bytes in the middle, with the file's size and date as they were."""
    before, contents = path.stat(), bytearray(path.read_bytes())
    middle = len(contents) // 2
    contents[middle : middle + 40] = Random(1).randbytes(len(contents[middle : middle + 40]))
    path.write_bytes(contents)
    if sys.platform != "win32":  # which keeps no other time of a change
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


DAMAGES = {
    "deleted": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "cut short": lambda path: os.truncate(path, path.stat().st_size // 2),
    "zeros": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "overwritten": overwrite,
    "a folder": lambda path: (path.unlink(), path.mkdir()),
}


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("ending", ["arrays", "seal"])
def test_damaged_files_change_no_result(workspace, damage, ending):
    tokens = filled(workspace)
    files = cached_files(workspace, f"*.{ending}")
    assert len(files) > 5
    for path in files:
        DAMAGES[damage](path)
    for _ in range(2):
        assert_right(opened(workspace), tokens)


def test_any_file_is_made_again_as_it_was_so_that_it_fits_the_others(workspace):
    tokens = filled(workspace)
    opened(workspace).fill_cache()
    contents = {path: path.read_bytes() for path in cached_files(workspace)}
    for path in contents:
        gc.collect()  # so that nothing is mapped
        path.unlink()
        opened(workspace).fill_cache()
        assert_right(opened(workspace), tokens)
        assert {path: path.read_bytes() for path in cached_files(workspace)} == contents


def test_the_files_of_another_corpus_or_another_array_are_not_used(workspace):
    tokens = filled(workspace)
    own = cached_files(workspace)
    filled(workspace, "other", seed=1)
    (other,) = {path.parent for path in cached_files(workspace)} - {own[0].parent}
    shutil.copytree(other, own[0].parent, dirs_exist_ok=True)
    assert_right(opened(workspace), tokens)
    gc.collect()
    for path in own[1:]:
        shutil.copy(own[0], path)
    assert_right(opened(workspace), tokens)


@pytest.mark.parametrize("obstacle", ["a file", "no space", "a failing write", "a stuck writer"])
def test_a_cache_that_cannot_be_written_changes_no_result(workspace, monkeypatch, obstacle):
    tokens = filled(workspace)
    shutil.rmtree(workspace.folder.path / "cache")

    def fail(_):
        raise OSError(28, "No space left on device")

    if obstacle == "a file":
        (workspace.folder.path / "cache").touch()
    elif obstacle == "no space":
        monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(0))
    elif obstacle == "a failing write":
        monkeypatch.setattr(os, "fsync", fail)
    else:
        monkeypatch.setattr(array_cache, "_PATIENCE", 0)
    assert_right(opened(workspace), tokens)
    assert not cached_files(workspace, "*.partial")


def test_named_arrays_come_back_as_they_were_built(workspace):
    add_corpus(workspace)
    built = {
        "odd": np.arange(7, dtype=np.uint8),
        "none": np.empty((0, 3)),
        "columns": np.arange(3_000.0).reshape(30, 100).T,
        "mask": np.arange(5) > 2,
    }
    for name in ("../Name", "../name"):
        built["odd"] = built["odd"] + 1
        opened(workspace).cache.arrays(name, lambda: built)
        kept = opened(workspace).cache.arrays(name, lambda: pytest.fail("built again"))
        for key, array in built.items():
            np.testing.assert_array_equal(kept[key], array, strict=True)


@pytest.mark.parametrize("seed", range(4))
def test_the_index_finds_and_tests_tokens_as_their_codes_say(workspace, monkeypatch, seed):
    monkeypatch.setattr(index, "MOST_IN_MEMORY", 700)
    monkeypatch.setattr(index, "LONG_LIST", [1, 10, 100, 10_000][seed])
    monkeypatch.setattr(index, "_POSITIONS_IN_A_PART", 50)
    add_corpus(workspace, seed=seed)
    corpus, random = opened(workspace), np.random.default_rng(seed)
    for _ in range(200):
        corpus.searches = random.choice([0, index.SEARCHES_BEFORE_COMPILING])
        attribute = corpus.lexicon.source(random.choice(["word", "lemma", "pos", "dep"]))
        mask = attribute.where(random.random(len(attribute.values)) < random.random())
        mask ^= random.random(len(mask)) < random.choice([0, 0.02])
        start, stop = sorted(random.integers(SIZE + 1, size=2).tolist())
        finder = corpus.finder(mask)
        assert finder.indexed
        expected = start + np.flatnonzero(mask[corpus.codes[start:stop]])
        assert finder.between(start, stop).tolist() == expected.tolist()
        sieve, offset = corpus.sieve(mask), int(random.integers(3))
        at = random.integers(0 if offset else -1, SIZE + 1, size=2_000)
        expected = mask[corpus.codes[np.minimum(at + offset, SIZE)]]
        assert sieve.passes(at, offset).tolist() == expected.tolist()


@not_on_windows
@pytest.mark.parametrize("damage", ["cut short", "zeros"])
def test_files_that_are_damaged_while_they_are_mapped_are_not_read_again(workspace, damage):
    tokens = filled(workspace)
    assert_right(workspace.folder.corpus("c"), tokens)
    for path in cached_files(workspace):
        DAMAGES[damage](path)
    assert_right(workspace.folder.corpus("c"), tokens)


def test_check_finds_damage_that_left_the_seal_whole(workspace):
    tokens = filled(workspace)
    (path,) = cached_files(workspace, "codes*.arrays")
    overwrite(path)
    status = path.stat()  # as if the disk itself had changed the bytes
    seal = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    path.with_suffix(".seal").write_text(seal, "utf-8")
    checked = workspace.check()
    assert checked.failure is None
    assert "1 damaged file" in checked.table["detail"][0]
    assert_right(opened(workspace), tokens)


def test_the_cache_is_made_at_import_and_is_listed_and_removed_with_its_corpus(workspace):
    add_corpus(workspace, "kept", seed=2)
    kept = cached_files(workspace)
    assert {"codes", "heads", "positions"} <= {path.name.split("-")[0] for path in kept}
    size = sum(path.stat().st_size for path in kept)
    assert opened(workspace, "kept").cache.size() == size
    assert workspace.run("corpus list").table["cache_mb"].to_list() == [round(size / 1e6, 1)]
    for seed in (0, 1):  # the second replaces the first
        add_corpus(workspace, seed=seed)
        assert len(cached_files(workspace)) == 2 * len(kept)
    workspace.run("corpus rename", "c", "d")
    assert opened(workspace, "d").cache.size() > 0
    workspace.run("corpus remove", "d")
    assert cached_files(workspace) == kept


def test_a_count_loads_no_library_that_it_can_do_without(workspace):
    add_corpus(workspace)
    script = """import sys
from workbench.store import corpus, lexicon
from workbench.tui.cli.main import program
corpus.SMALLEST_INDEXED = lexicon.SMALLEST_CACHED = 0
sys.argv[1:] = ["search", "c", "[pos='A']+ 'w1'", "--count"]
assert program() == 0
print(*sys.modules)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    slow = {
        "numba",
        "scipy",
        "pyarrow",
        "matplotlib",
        "rich",
        "textual",
        "filelock",
        "numpy.random",
    }
    assert not slow.intersection(done.stdout.split())


# Makes the whole cache again and again, and prints a line after each round.
FILLER = f"""import shutil, sys
from pathlib import Path
from workbench.store import array_cache, corpus, index, lexicon
array_cache.SMALLEST_MAPPED, corpus.SMALLEST_INDEXED, lexicon.SMALLEST_CACHED = 2_000, 0, 0
index.COMMON_VALUES = {COMMON_VALUES}
path, limit = Path(sys.argv[1]), int(sys.argv[2])
if limit:
    import resource
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
while True:
    shutil.rmtree(path.parent.parent / "cache", ignore_errors=True)
    corpus.StoredCorpus(path).fill_cache()
    print(flush=True)
"""


@pytest.mark.parametrize("limit", [0] if sys.platform == "win32" else [0, 5_000])
def test_a_writer_that_is_killed_or_fills_the_disk_changes_no_result(workspace, limit):
    tokens, random = filled(workspace), Random(limit)
    command = [sys.executable, "-c", FILLER, workspace.folder.file("corpus", "c"), str(limit)]
    for _ in range(20 if os.environ.get("CI") else 1):
        with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
            assert writer.stdout.readline()
            time.sleep(random.uniform(0, 0.1))
            writer.kill()
        assert_right(opened(workspace), tokens)
        assert workspace.check().failure is None
        assert not cached_files(workspace, "*.partial")


def test_words_that_are_looked_up_match_as_their_regex_does(workspace, tmp_path):
    words = [
        "ask",
        "Ask",
        "aſk",
        "AS\u212a",
        "asks",
        "task",
        "a.k",
        "Åsk",
        "İs",
        "is",
        "zz",
        "日本",
    ]
    table = pl.DataFrame({"document": "d", "year": 1900, "sentence": 1, "word": words})
    table.write_parquet(tmp_path / "words.parquet")
    workspace.import_corpus("c", tmp_path / "words.parquet", spelling="none")
    corpus = opened(workspace)
    assert find(corpus, '"ASK"%c').start.tolist() == [0, 1, 2, 3]
    for pattern in [
        *words,
        "a\\.k",
        "zz|Ask",
        "a",
        "zzz",
        "",
        "as.*",
        ".*sk",
        ".*s",
        "日.*",
        ".*本",
        "zzz.*",
        ".*q",
    ]:
        for flags in ("", "%c"):
            plain, regex = (f'"{text}"{flags}' for text in (pattern, f"({pattern})"))
            assert find(corpus, plain).start.tolist() == find(corpus, regex).start.tolist(), plain

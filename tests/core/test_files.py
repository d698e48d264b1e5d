"""Replacing a file that is open, which Windows refuses. Other systems are made to refuse it too."""

import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from workbench.core.files import (
    clear_leftovers,
    files_in,
    is_in_use,
    locked,
    remove_file,
    replacing,
)


class Killed(BaseException):
    pass


@pytest.fixture
def target(tmp_path, monkeypatch):
    def refuse(self, other):
        raise PermissionError(13, "Access denied", str(other))

    monkeypatch.setattr(Path, "replace", refuse)
    (tmp_path / "a.duckdb").write_bytes(b"old")
    return tmp_path / "a.duckdb"


def write(target):
    with locked(target, 0), replacing(target, while_open=True) as partial:
        partial.write_bytes(b"new")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def test_an_open_file_is_swapped(target):
    write(target)
    assert contents(target.parent) == {"a.duckdb": b"new"}


@pytest.mark.parametrize(("renames", "left"), [(0, b"old"), (1, b"old"), (2, b"new"), (3, b"new")])
def test_a_writer_that_dies_at_any_rename_leaves_the_old_file_or_the_new(target, renames, left):
    rename, done = Path.rename, []

    def dying(self, *other, **options):
        raise Killed

    def counted(self, other):
        if len(done) == renames:
            raise Killed
        done.append(other)
        return rename(self, other)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "rename", counted)
        patch.setattr(Path, "unlink", dying)
        with pytest.raises(Killed) as death:
            write(target)
    assert death.traceback  # it keeps the writer's lock from being collected, as a notebook does
    assert files_in(target.parent, ".duckdb") == [target]
    assert target.read_bytes() == left
    with locked(target, 0):
        remove_file(target)
    assert files_in(target.parent, ".duckdb") == []
    assert contents(target.parent) == {}


@pytest.mark.parametrize("read_only", [True, False])
def test_a_file_is_in_use_while_another_process_has_it_attached(tmp_path, read_only):
    path = tmp_path / "a.duckdb"
    duckdb.connect(path).close()
    assert not is_in_use(path)
    program = f"import duckdb, sys; c = duckdb.connect(sys.argv[1], {read_only}); input('x')"
    with subprocess.Popen([sys.executable, "-c", program, path], stdin=-1, stdout=-1) as other:
        assert other.stdout.read(1) == b"x"
        assert is_in_use(path)
        other.communicate(b"\n")
    assert not is_in_use(path)
    assert not is_in_use(tmp_path / "absent")


@pytest.mark.parametrize("ending", [".partial", ".partial.wal"])
def test_a_leftover_is_cleared_also_without_its_main_file(target, ending):
    leftover = target.with_name(f".{target.name}.0badf00d{ending}")
    leftover.write_bytes(b"half")
    assert clear_leftovers(target.parent) == 1
    assert not leftover.exists()
    assert target.read_bytes() == b"old"

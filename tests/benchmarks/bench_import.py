"""Import, beside cwb-encode with cwb-makeall, and beside bare spaCy."""

import os
import shutil
import subprocess
import sys

import polars as pl

from tests.benchmarks import cwb
from tests.benchmarks.harness import NOVELS, WORKBENCH, Measure, process

SMALL_FILES = 100_000
RAW_TOKENS = 600_000
MODEL = os.environ.get("WORKBENCH_TEST_SPACY_MODEL", "en_core_web_sm")
BARE_SPACY = """import sys, spacy
if __name__ == "__main__":
    nlp = spacy.load(sys.argv[1], exclude=["ner"])
    texts = open(sys.argv[2], encoding="utf-8").read().split("\\n\\n")
    print(sum(map(len, nlp.pipe(texts, n_process=2, batch_size=64))))
"""


def made(path, make):
    """Inputs are kept between runs."""
    done = path.with_name(f"{path.name}.done")
    if not done.exists():
        make(path)
        done.touch()
    return path


def split(source, folder):
    """The same sentences, as one text a file."""
    folder.mkdir(exist_ok=True)
    size = source.stat().st_size
    with source.open("rb") as file:
        for number in range(SMALL_FILES):
            lines = file.readlines(max(size * (number + 1) // SMALL_FILES - file.tell(), 1))
            while lines[-1] != b"</s>\n" and (line := file.readline()):
                lines.append(line)
            body = b"".join(line for line in lines if not line.startswith((b"<text", b"</text")))
            tag = f'<text id="t{number}" year="{1500 + number // 200}">\n'.encode()
            (folder / f"{number:06}.vrt").write_bytes(tag + body + b"</text>\n")


def write_prose(path):
    spelled = pl.col("word") + pl.when("space_after").then(pl.lit(" ")).otherwise(pl.lit(""))
    groups = pl.read_parquet(NOVELS, n_rows=RAW_TOKENS).group_by(
        "document", pl.col("sentence") // 4, maintain_order=True
    )
    path.write_text(
        "\n\n".join(groups.agg(spelled.str.join(""))["word"].str.strip_chars()), "utf-8"
    )


def compressed_megabytes(folder):
    for program in ("cwb-huffcode", "cwb-compress-rdx"):
        command = [program, "-T", "-A", "-r", folder / "registry", cwb.NAME]
        subprocess.run(command, check=True, capture_output=True)
    replaced = (".corpus", ".corpus.rev", ".corpus.rdx")
    files = [file for file in (folder / "data").iterdir() if not file.name.endswith(replaced)]
    return sum(file.stat().st_size for file in files) / 1e6


def run(bench):
    scratch = bench.folder / "import"
    shutil.rmtree(scratch, ignore_errors=True)

    def imported(*arguments):
        return process(*WORKBENCH, "-w", scratch, "import", "c", *arguments, "--replace")

    vertical = cwb.vertical(bench)
    peer = peer_size = None
    if cwb.available():
        peer = cwb.encode(vertical, scratch / "cwb")
        peer_size = compressed_megabytes(scratch / "cwb")
    one, memory = imported(vertical)
    size = (scratch / "corpora" / "c.duckdb").stat().st_size / 1e6
    yield Measure("vertical, 97M tokens", one, "s", peer, "CWB", "4x", peer and one <= peer / 4)
    yield Measure("its peak memory", memory, "GB", target="under 2 GB", met=memory < 2)
    half = peer_size and size <= peer_size / 2
    yield Measure("its size on disk", size, "MB", peer_size, "CWB, compressed", "half", half)

    many = imported(made(bench.folder / "small", lambda path: split(vertical, path)))[0]
    yield Measure(
        "the same in 100,000 files", many, "s", one, "one file", "at most twice", many <= 2 * one
    )

    conllu = made(bench.folder / "big.conllu", lambda path: bench.corpus("big").export(output=path))
    parsed, memory = imported(conllu)
    yield Measure(
        "CoNLL-U, with parses", parsed, "s", peer, "CWB", "no slower", peer and parsed <= peer
    )
    yield Measure("its peak memory", memory, "GB")

    prose = made(bench.folder / "prose.txt", write_prose)
    (script := scratch / "bare.py").write_text(BARE_SPACY)
    bare = process(sys.executable, script, MODEL, prose)[0]
    raw = imported(prose, "--model", MODEL)[0]
    yield Measure(
        "raw text, 600,000 tokens", raw, "s", bare, "spaCy", "90% of its rate", raw * 0.9 <= bare
    )
    shutil.rmtree(scratch)

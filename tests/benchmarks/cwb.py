"""IMS Corpus Workbench as the peer, where its programs are on PATH."""

import shutil
import subprocess
import time

import polars as pl

from tests.benchmarks.harness import COPIES
from workbench.core.files import replacing

COLUMNS = ("word", "pos", "lemma")
NAME = "BIG"


def available():
    return all(shutil.which(program) for program in ("cqp", "cwb-encode", "cwb-makeall"))


def write_vertical(copies, file):
    """Write Parquet files of tokens into a binary stream, in the vertical format."""
    document, sentence = pl.col("document"), pl.col("sentence")

    def at_edge(column, step, text):
        return pl.when(column.ne_missing(column.shift(step))).then(text)

    line = pl.concat_str(
        at_edge(document, 1, pl.format('<text id="{}" year="{}">\n', document, "year")),
        at_edge(sentence, 1, pl.lit("<s>\n")),
        pl.concat_str(COLUMNS, separator="\t").str.replace_many({"&": "&amp;", "<": "&lt;"}),
        at_edge(sentence, -1, pl.lit("\n</s>")),
        at_edge(document, -1, pl.lit("\n</text>")),
        ignore_nulls=True,
    )
    for copy in copies:
        tokens = pl.read_parquet(copy, columns=["document", "year", "sentence", *COLUMNS])
        tokens.select(line).write_csv(file, include_header=False, quote_style="never")


def vertical(bench):
    """The corpus `big` as one vertical file."""
    path = bench.folder / "big_texts.vrt"
    if not path.exists():
        with replacing(path) as partial, partial.open("wb") as file:
            write_vertical(bench.copies(COPIES["big"]), file)
    return path


def encode(source, folder, columns=COLUMNS[1:], regions=("text:0+id+year", "s:0")):
    """cwb-encode and cwb-makeall on a vertical file. Returns their seconds."""
    shutil.rmtree(folder, ignore_errors=True)
    for part in ("data", "registry"):
        (folder / part).mkdir(parents=True)
    attributes = [word for name in columns for word in ("-P", name)]
    began = time.perf_counter()
    places = ["-d", folder / "data", "-f", source, "-R", folder / "registry" / NAME.lower()]
    attributes += [word for region in regions for word in ("-S", region)]
    subprocess.run(
        ["cwb-encode", "-xsB", "-c", "utf8", *places, *attributes],
        check=True,
        capture_output=True,
    )
    subprocess.run(
        ["cwb-makeall", "-r", folder / "registry", NAME], check=True, capture_output=True
    )
    return time.perf_counter() - began


def registry(bench):
    """The registry of `big`, uncompressed, which is how CQP is fastest."""
    folder = bench.folder / "cwb"
    if not (folder / "done").exists():
        encode(vertical(bench), folder)
        (folder / "done").touch()
    return folder / "registry"


def scan_seconds(bench, *keys):
    """The time that cwb-scan-corpus takes to count keys such as lemma+0 text_year+0."""
    command = [
        "cwb-scan-corpus",
        "-q",
        "-r",
        registry(bench),
        "-o",
        bench.folder / "scan.tsv",
        NAME,
    ]
    began = time.perf_counter()
    subprocess.run([*command, *keys], check=True, capture_output=True)
    return time.perf_counter() - began


class Cqp:
    """One CQP process, with the corpus open."""

    def __init__(self, registry):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen(["cqp", "-c", "-r", registry], encoding="utf-8", **pipes)
        self._process.stdout.readline()
        self.ask(f"{NAME}; set HardBoundary 1000000;")

    def ask(self, commands):
        self._process.stdin.write(f"{commands} .EOL.;\n")
        self._process.stdin.flush()
        return list(iter(lambda: self._process.stdout.readline().strip(), "-::-EOL-::-"))

    def count(self, query):
        return int(self.ask(f"Found = {query}; size Found; discard Found;")[0])

    def close(self):
        self._process.communicate("exit;\n")

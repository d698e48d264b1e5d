"""Manatee, the engine of Sketch Engine, as the peer.

It is used if WORKBENCH_TEST_MANATEE names the folder that it is installed in, with its Python API.
"""

import importlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.cwb import COLUMNS, write_vertical
from tests.benchmarks.harness import COPIES

PREFIX = os.environ.get("WORKBENCH_TEST_MANATEE")
_LARGE = 14  # copies; above 200M tokens, Manatee needs another type of attribute
# From CQP's way to write a query to Manatee's.
_SYNTAX = {
    r'"(\w+)"%c': r'"(?i)\1"',
    r"\ba(?=[:.])": "1",
    r"\bb(?=[:.])": "2",
    r"within s$": "within <s/>",
    r":: int\(match.text_year\) >= (\d+)": r'within <text year>="\1"/>',
    r"::": "&",
}
_CONFIGURATION = """PATH "{path}/"
ENCODING "UTF-8"
DEFAULTATTR word
{attributes}
STRUCTURE text {{
    ATTRIBUTE id
    ATTRIBUTE year
}}
STRUCTURE s
"""


def available():
    return bool(PREFIX)


def registry(bench, name):
    """The configuration file of one of the large corpora, which is encoded on first use."""
    folder = bench.folder / "manatee" / name
    configuration = folder / "configuration"
    if not (folder / "done").exists():
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "data").mkdir(parents=True)
        # Both types are mapped into memory, which is how Manatee is fastest.
        kind = "MD_MGD" if COPIES[name] > _LARGE else "MD_MD"
        attributes = "\n".join(f'ATTRIBUTE {each} {{\n    TYPE "{kind}"\n}}' for each in COLUMNS)
        configuration.write_text(_CONFIGURATION.format(path=folder / "data", attributes=attributes))
        programs = Path(PREFIX) / "bin"
        with subprocess.Popen(
            [programs / "encodevert", "-c", configuration],
            stdin=subprocess.PIPE,
            env=os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"},
        ) as encoder:
            write_vertical(bench.copies(COPIES[name]), encoder.stdin)
        assert encoder.returncode == 0
        (folder / "done").touch()
    return configuration


def translated(query):
    for ours, theirs in _SYNTAX.items():
        query = re.sub(ours, theirs, query)
    return query


def counter(bench, name):
    """A function that counts the hits of a query, with the corpus open."""
    sys.path.append(str(next(Path(PREFIX).rglob("manatee.py")).parent))
    corpus = importlib.import_module("manatee").Corpus(str(registry(bench, name)))
    return lambda query: corpus.eval_query(translated(query)).count_rest()

"""The TUI at 97M tokens, in a pseudo-terminal of 160 x 50."""

import json
import shutil

from tests.benchmarks.harness import Measure
from tests.benchmarks.terminal import Terminal


def timed(what, seconds, limit):
    return Measure(what, 1000 * seconds, "ms", target=f"{limit:,} ms", met=1000 * seconds < limit)


def search(terminal, query):
    terminal.send("\x05\x15").rest(0.2)  # clears the line
    terminal.send(query).rest(0.6)
    return terminal.send("\r").until(r"\d hits")


def run(bench):
    bench.corpus("big")
    folder = bench.workspace.folder.path
    shutil.rmtree(folder / "sessions", ignore_errors=True)
    (folder / "tui.json").write_text(json.dumps({"corpus": "big"}))
    with Terminal("-w", folder) as terminal:
        yield timed("first paint", terminal.until("big ›"), 1000)
        terminal.rest(3)  # as long as it takes to type a query
        yield timed(
            "Enter to the first lines", search(terminal, '[pos="MD"] "not" verb:[pos="VB"]'), 300
        )
        terminal.rest(0.5)
        terminal.send("/").rest(0.2)
        yield timed("the same, for 2M hits", search(terminal, '"of"'), 300)
        terminal.rest(2)
        pages = []
        for _ in range(20):
            pages.append(terminal.send("pagedown").until("▸"))
            terminal.rest(0.1)
        yield timed("a page of those, the slowest of 20", max(pages), 50)

        terminal.send("a").until("Type to narrow")
        terminal.send("surprisal").rest(0.5)
        terminal.send("\r").until("More options")
        terminal.send("\r").until("Running")
        terminal.send("escape").rest(0.5)
        keys = []
        for _ in range(20):
            keys.append(terminal.send("down").until("▸"))
            terminal.rest(0.1)
        yield timed("a key while `surprisal` runs, the slowest of 20", max(keys), 100)
        yield timed("cancelling it", terminal.send("\x03").until("Cancelled"), 1000)

        terminal.send("f4").until("Save query")
        terminal.send("SELECT * FROM big.tokens").rest(1.5)
        yield timed(
            "`SELECT * FROM` the tokens, to the first page",
            terminal.send("\x12").until("cpos: 0"),
            1000,
        )
    (folder / "tui.json").unlink()

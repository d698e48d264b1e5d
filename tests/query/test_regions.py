"""Queries on regions, against a slow and obvious matcher."""

from dataclasses import dataclass
from random import Random

import numpy as np
import polars as pl
import pytest

from tests.corpora import add_batches
from tests.query.brute_force import chosen
from tests.query.test_search import STRATEGIES, spans
from workbench.core.errors import QueryError
from workbench.formats.batch import DOCUMENT, GAP, SENTENCE, Batch, Document, Tags
from workbench.query import matcher
from workbench.query.search import find
from workbench.store import finders


@dataclass
class Region:
    name: str
    kind: str
    start: int
    stop: int = -1


class World:
    """A random corpus. Regions called u never nest, n do, and the two overlap freely."""

    def __init__(self, workspace, random):
        self.random, self.size = random, 48
        self.words = random.choices("abc", [6, 3, 1], k=self.size)
        levels = [0, SENTENCE, GAP, DOCUMENT]
        self.opens = [DOCUMENT, *random.choices(levels, [40, 8, 1, 2], k=self.size - 1), DOCUMENT]
        self.regions, tags, open_regions = [], [], {"u": [], "n": []}
        for at in range(self.size + 1):
            for name, stack in open_regions.items():
                while stack and (self.opens[at] == DOCUMENT or random.random() < 0.25):
                    stack.pop().stop = at
                    tags.append((at, name, None))
            for name, stack in open_regions.items():
                most = 1 if name == "u" else 4
                while at < self.size and len(stack) < most and random.random() < 0.45:
                    stack.append(Region(name, random.choice("xy"), at))
                    self.regions.append(stack[-1])
                    tags.append((at, name, {"k": stack[-1].kind}))
        documents = [Document(f"d{n}") for n in range(self.opens[:-1].count(DOCUMENT))]
        opens = np.array(self.opens[:-1], np.uint8)
        entries = pl.DataFrame({"word": self.words})
        batch = Batch(entries, np.arange(self.size), opens, documents, tags=Tags.of(tags))
        add_batches(workspace, "c", [batch])

    def some_regions(self):
        """What goes into a tag, its name, and its spans."""
        name, kind = self.random.choice("un"), self.random.choice("xy")
        written, kinds = self.random.choice(
            [
                (name, "xy"),
                (f'{name} k="{kind}"', kind),
                (f'{name}_k!="{kind}"', set("xy") - {kind}),
            ]
        )
        found = {(r.start, r.stop) for r in self.regions if r.name == name and r.kind in kinds}
        return written, name, found

    def field(self, name, at):
        around = [r.kind for r in self.regions if r.name == name and r.start <= at < r.stop]
        return around[-1] if around else ""

    def token(self):
        name = self.random.choice("un")
        every = {(r.start, r.stop) for r in self.regions if r.name == name}
        text, holds = self.random.choice(
            [(f'"{word}"', lambda at, word=word: self.words[at] == word) for word in "aabc"]
            + [("[]", lambda at: True)] * 3
            + [
                (f'[_.{name}_k="x"]', lambda at: self.field(name, at) == "x"),
                (f"[!{name}]", lambda at: not self.field(name, at)),
                (f"[rbound({name})]", lambda at: any(stop == at + 1 for _, stop in every)),
            ]
        )
        return text, {(at, at + 1) for at in range(self.size) if holds(at)}

    def pattern(self, depth=0):
        """CQL text, and all (start, stop) that it matches. A match may be empty."""
        kinds = ["token"] * 3 + [
            "sequence",
            "sequence",
            "pair",
            "pair",
            "repeat",
            "choice",
            "whole",
        ]
        kind = self.random.choice(kinds if depth < 3 else ["token"])
        written, name, found = self.some_regions()
        if kind == "token":
            return self.token()
        if kind == "whole":
            return f"(<{written}/>)", found
        (text, first), (other_text, second) = self.pattern(depth + 1), self.pattern(depth + 1)
        if kind == "sequence":
            return f"{text} {other_text}", joined(first, second)
        if kind == "choice":
            return f"({text} | {other_text})", first | second
        if kind == "pair":
            return f"<{written}> {text} </{name}>", first & found
        repeated = {(at, at) for at in range(self.size + 1)} | first
        suffix = self.random.choice("?**")
        while suffix == "*" and (longer := joined(repeated, repeated)) != repeated:
            repeated = longer
        return f"({text}){suffix}", repeated

    def query(self):
        """CQL text, the ends at which it matches for each start, and the matches that it drops."""
        random = self.random
        text, matches = self.pattern()
        text += " []{0}"  # so that a region alone is matched as a sequence, too
        written, name, found = self.some_regions()
        if random.random() < 0.2:
            text, matches = f"<{written}> {text}", {m for m in matches if m[0] in dict(found)}
        elif random.random() < 0.2 and written == name:
            stops = {stop for _, stop in found}
            text, matches = f"{text} </{name}>", {m for m in matches if m[1] in stops}
        matches = {(a, b) for a, b in matches if a < b and max([0, *self.opens[a + 1 : b]]) < GAP}
        dropped = set()
        for _ in range(random.randint(0, 2)):
            written, name, found = self.some_regions()
            operand = f"<{written}/>"
            if random.random() < 0.3:
                operand, found = self.token()
            inside = {(a, b) for a, b in matches if any(c <= a and b <= d for c, d in found)}
            around = {(a, b) for a, b in matches if any(a <= c and d <= b for c, d in found)}
            relation = random.choice(["within", "within", "!within", "containing", "!containing"])
            text += f" {relation} {operand}"
            if relation == "!within":
                dropped |= inside
            else:
                kept = {"within": inside, "containing": around, "!containing": matches - around}
                matches = kept[relation]
        ends = {}
        for start, stop in sorted(matches):
            ends.setdefault(start, set()).add(stop - 1)
        return text, ends, dropped


def joined(first, second):
    stops = {}
    for start, stop in second:
        stops.setdefault(start, []).append(stop)
    return {(start, stop) for start, middle in first for stop in stops.get(middle, ())}


@pytest.mark.parametrize("seed", range(10))
def test_random_region_queries_agree_with_brute_force(workspace, monkeypatch, seed):
    world = World(workspace, Random(seed))
    corpus = workspace.folder.corpus("c")
    if seed % 2:  # as in a large corpus: many blocks, and no skipping at first
        monkeypatch.setattr(finders, "_blocks", lambda corpus, work: corpus.blocks(4))
        monkeypatch.setattr(matcher, "_WORK_OF_A_SCAN", 1e9)
    with_hits = 0
    for _ in range(60):
        text, ends, dropped = world.query()
        for strategy in STRATEGIES:
            try:
                hits = find(corpus, text, strategy)
            except QueryError as error:
                if "no token at all" not in error.reason:
                    raise
                break
            pick = max if strategy == "longest" else min
            left = {a: found for a, found in ends.items() if (a, pick(found) + 1) not in dropped}
            assert spans(hits) == chosen(left, strategy), (text, strategy)
            with_hits += len(hits) > 0
    assert with_hits > 50


@pytest.mark.parametrize("seed", range(3))
def test_a_region_alone_matches_each_region_however_they_nest(workspace, seed):
    world = World(workspace, Random(seed))
    corpus = workspace.folder.corpus("c")
    for _ in range(10):
        written, _, found = world.some_regions()
        every = [(start, stop - 1) for start, stop in sorted(found)]
        assert spans(find(corpus, f"<{written}/>")) == every
        with_c = [(first, last) for first, last in every if "c" in world.words[first : last + 1]]
        assert spans(find(corpus, f'<{written}/> containing "c"')) == with_c
        inside = [(at, at) for at in range(world.size) if any(a <= at <= b for a, b in with_c)]
        assert spans(find(corpus, f'[] within (<{written}/> containing "c")')) == inside

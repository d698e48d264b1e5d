"""A small corpus with planted changes, for the tests of findings."""

import re

import numpy as np

from tests.corpora import add_corpus

SLOT = '"to" @[]'
FORMS = {"old": '"old"', "new": '"new"'}


def add_changing(workspace, documents=40, name="c"):
    """Authors write one text each from 1800, five years apart, in two genres by turns.

    From 1900, `new` replaces `old`, and `to fly` replaces `to ride`. `same` never changes, and
    `rare` occurs twice.
    """
    random, listed = np.random.default_rng(1), []
    for number in range(documents):
        year = 1800 + 5 * number
        late = year >= 1900
        counts = {
            "old": random.poisson(2 if late else 20),
            "new": random.poisson(20 if late else 2),
            "same": 10 + number % 3,
            "rare": int(number < 2),
            "to ride": random.poisson(0.3 if late else 6),
            "to fly": random.poisson(6 if late else 0.3),
            "to go": 5,
            "go": 40,
        }
        sentences = [text for text, count in counts.items() for _ in range(count)]
        sentences += ["filler"] * (200 - sum(len(text.split()) for text in sentences))
        random.shuffle(sentences)
        fields = {"author": f"a{number}", "genre": ["news", "fiction"][number % 2]}
        listed.append((f"d{number}", year, " | ".join(sentences), fields))
    return add_corpus(workspace, name, listed, ("word", "lemma"))


def states(finding, *values):
    """Whether the text has these numbers in this order, each to three significant digits."""
    written = iter(re.findall(r"-?\d[\d,]*(?:\.\d+)?", re.sub(r"(?<=\d)-", " ", finding)))
    return all(
        any(abs(float(text.replace(",", "")) - value) <= 0.0051 * abs(value) for text in written)
        for value in values
    )

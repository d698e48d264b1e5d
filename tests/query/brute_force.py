"""Random patterns on random corpora, and the slow, obvious way to match them."""

import re
from dataclasses import dataclass

from tests.corpora import add_corpus


@dataclass
class Token:
    word: str
    pos: str
    head: int | None
    sentence: int
    document: int


def random_corpus(workspace, random, size=1):
    tokens, documents, sentences = [], [], 0
    for number in range(random.randint(1, 4)):
        written = []
        for _ in range(random.randint(1, 3 * size)):
            length, first, parts = random.randint(1, 5), len(tokens), []
            for place in range(1, length + 1):
                head = random.choice([n for n in range(length + 1) if n != place])
                word, pos = (
                    random.choices("abc", [30, 2 * size**-1 * 10, 10 / size**2])[0],
                    random.choice("XY"),
                )
                tokens.append(
                    Token(word, pos, first + head - 1 if head else None, sentences, number)
                )
                parts.append(f"{word}/{pos}/{head}")
            written.append(" ".join(parts))
            sentences += 1
        documents.append((f"d{number}", 1900 + number, " | ".join(written)))
    add_corpus(workspace, "c", documents, ("word", "pos", "head"))
    return tokens


def random_condition(random, parsed, depth=0):
    """CQL text, and a function of the tokens and a position."""
    kind = random.choice(
        ["value"] * 6 + (["and", "or", "not"] + ["child", "head"] * parsed) * (depth < 2)
    )
    if kind == "value":
        name, value = random.choice(
            [("word", v) for v in ("a", "b", "c", "a|b", "[bc]")] + [("pos", "X"), ("pos", "Y")]
        )
        sign = random.choice(["=", "=", "!="])
        return (
            f'{name}{sign}"{value}"',
            lambda ts, i: bool(re.fullmatch(value, getattr(ts[i], name))) == (sign == "="),
        )
    (text, test), (other_text, other) = (
        random_condition(random, parsed, depth + 1) for _ in range(2)
    )
    return {
        "and": (f"({text} & {other_text})", lambda ts, i: test(ts, i) and other(ts, i)),
        "or": (f"({text} | {other_text})", lambda ts, i: test(ts, i) or other(ts, i)),
        "not": (f"!{text}", lambda ts, i: not test(ts, i)),
        "head": (f"head[{text}]", lambda ts, i: ts[i].head is not None and test(ts, ts[i].head)),
        "child": (
            f"child[{text}]",
            lambda ts, i: any(t.head == i and test(ts, j) for j, t in enumerate(ts)),
        ),
    }[kind]


@dataclass
class Scope:
    """The tokens, where the match must stop, and where its document does."""

    tokens: list
    stop: int
    document_stop: int

    def between_sentences(self, at):
        return (
            at in (0, len(self.tokens)) or self.tokens[at - 1].sentence != self.tokens[at].sentence
        )


def random_pattern(random, parsed, depth=0):
    """CQL text, and a function from (scope, position, labels) to the set of states after it."""
    kind = random.choice(
        ["token"] * 5
        + ["any", "look"]
        + ["sequence", "choice", "repeat", "repeat"] * (2 if depth < 2 else 0)
    )
    if kind in ("token", "any"):
        text, test = (
            random_condition(random, parsed) if kind == "token" else ("", lambda ts, i: True)
        )
        label = random.choice(["", "", "", "p", "q"])

        def token(scope, at, labels):
            after = tuple(
                at if name == label else old for name, old in zip("pq", labels, strict=True)
            )
            return {(at + 1, after)} if at < scope.stop and test(scope.tokens, at) else set()

        return f"{label}{':' * bool(label)}[{text}]", token
    if kind == "look":
        text, test = random_condition(random, parsed)
        return (
            f"[: {text} :]",
            lambda scope, at, labels: (
                {(at, labels)} if at < scope.document_stop and test(scope.tokens, at) else set()
            ),
        )
    (text, first), (other_text, second) = (
        random_pattern(random, parsed, depth + 1) for _ in range(2)
    )
    if kind == "sequence":
        return f"{text} {other_text}", followed(first, second)
    if kind == "choice":
        return f"({text} | {other_text})", lambda *state: first(*state) | second(*state)
    suffix, least, most = random.choice(
        [
            ("?", 0, 1),
            ("*", 0, 999),
            ("+", 1, 999),
            ("{2}", 2, 2),
            ("{1,3}", 1, 3),
            ("{0,2}", 0, 2),
            ("{2,}", 2, 999),
        ]
    )

    def repeat(scope, at, labels):
        found, frontier = set(), {(at, labels)}
        for count in range(most + 1):
            if count >= least:
                frontier -= found
                found |= frontier
            frontier = {after for state in frontier for after in first(scope, *state)}
            if not frontier:
                break
        return found

    return f"({text}){suffix}", repeat


def followed(first, second):
    return lambda scope, *state: {
        end for middle in first(scope, *state) for end in second(scope, *middle)
    }


CONSTRAINTS = {
    "p.word = q.word": lambda ts, p, q, start, end: None not in (p, q) and ts[p].word == ts[q].word,
    'p.pos != "X" | !q': lambda ts, p, q, start, end: (
        (p is not None and ts[p].pos != "X") or q is None
    ),
    "distabs(p, q) > 1": lambda ts, p, q, start, end: None not in (p, q) and abs(p - q) > 1,
    "match.pos != matchend.pos": lambda ts, p, q, start, end: ts[start].pos != ts[end].pos,
    "int(match.text_year) > 1900": lambda ts, p, q, start, end: ts[start].document > 0,
}


def random_query(random, tokens):
    """CQL text, and the ends at which it matches for each start."""
    parsed = any(token.head is not None for token in tokens)
    text, pattern = random_pattern(random, parsed)
    for _ in range(random.randint(0, 2)):
        more_text, more = random_pattern(random, parsed)
        text, pattern = f"{text} {more_text}", followed(pattern, more)
    opened, closed, within = (random.random() < chance for chance in (0.15, 0.15, 0.3))
    closed = closed and "[:" not in text
    usable = [c for c in CONSTRAINTS if "match" in c or ("p:" in text and "q:" in text)]
    constraint = random.choice(usable) if random.random() < 0.4 else None
    ends = {}
    for start, token in enumerate(tokens):
        document_stop = sum(t.document <= token.document for t in tokens)
        sentence_stop = sum(t.sentence <= token.sentence for t in tokens)
        scope = Scope(
            tokens, sentence_stop if within or (opened and closed) else document_stop, document_stop
        )
        if not opened or scope.between_sentences(start):
            ends[start] = {
                at - 1
                for at, (p, q) in pattern(scope, start, (None, None))
                if at > start
                and (not closed or scope.between_sentences(at))
                and (not constraint or CONSTRAINTS[constraint](tokens, p, q, start, at - 1))
            }
    text = (
        "<s> " * opened
        + text
        + " </s>" * closed
        + f" :: {constraint}" * bool(constraint)
        + " within s" * within
    )
    return text, {start: found for start, found in ends.items() if found}


def chosen(ends, strategy):
    spans = [
        (start, (max if strategy == "longest" else min)(found)) for start, found in ends.items()
    ]

    def inside(one, other):
        return one != other and other[0] <= one[0] and one[1] <= other[1]

    return {
        "traditional": spans,
        "standard": [s for s in spans if not any(o[1] == s[1] and o[0] < s[0] for o in spans)],
        "shortest": [s for s in spans if not any(inside(o, s) for o in spans)],
        "longest": [s for s in spans if not any(inside(s, o) for o in spans)],
    }[strategy]

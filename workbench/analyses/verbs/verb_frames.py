"""All verb tokens of a parsed corpus with their frames, and their counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workbench.analyses.verbs.frame_rules import Frame, Role, classify, has, roles_of_codes
from workbench.analyses.verbs.verb_lemmas import (
    EXCLUDED,
    ODD,
    SELDOM_VERB,
    FrameOptions,
    Lemmas,
    lemmas_of,
)
from workbench.core.arrays import Ints, Mask, changes
from workbench.core.errors import WorkbenchError
from workbench.core.result import Result
from workbench.core.task import in_parallel, progress
from workbench.core.wording import counted, some_of, unknown
from workbench.engine.context import Context
from workbench.engine.selection import lines_at
from workbench.engine.timeline import document_count, document_mask
from workbench.store.array_cache import Arrays
from workbench.store.corpus import StoredCorpus

FRAME_NAMES = [frame.name.lower() for frame in Frame]
TRANSITIVE = (Frame.ACTIVE, Frame.PASSIVE)
_BLOCK_TOKENS = 1 << 19
# The bits of the byte that the cache holds for a verb token. See `Classified` and `_Reading`.
_FRAME, _AFTER_OWNER, _BEFORE_OWNER, _REPEATED = 3, 4, 8, 16


def frames_named(name: str | None, default: Sequence[Frame] = tuple(Frame)) -> Sequence[Frame]:
    """The frames that a table's column or an option's value stands for."""
    if name == "transitive":
        return TRANSITIVE
    return [Frame(FRAME_NAMES.index(name))] if name in FRAME_NAMES else default


@dataclass(frozen=True)
class _Block:
    """The verb tokens of some documents. Each array has a value for each of them."""

    positions: Ints
    lemmas: Ints
    frames: NDArray[np.int8]


@dataclass(frozen=True)
class _Reading:
    """A block as it is first read, before coordinated verbs share their objects."""

    block: _Block
    after_owner: Ints  # rows of the block; see `Classified`
    before_owner: Ints
    repeated: int  # the number of verb tokens in repeated sentences


@dataclass(frozen=True)
class VerbFrames:
    """The tokens are kept in blocks of documents, and include those of lemmas left out."""

    corpus: StoredCorpus
    lemmas: Lemmas
    blocks: list[_Block]

    def verb(self, lemma: str) -> int:
        """The number of a lemma that the user named."""
        number = self.lemmas.number(lemma)
        if number is None or not self.lemmas.table["verb_tokens"][number]:
            verbs = self.lemmas.table.filter(pl.col("reason").is_null(), pl.col("verb_tokens") > 0)
            raise WorkbenchError(unknown("verb", lemma, verbs["lemma"]))
        if reason := self.lemmas.table["reason"][number]:
            raise WorkbenchError(f"'{lemma}' is left out ({reason}). --include keeps a lemma.")
        return number

    def counts(self, of_document: Ints, *, left_out: bool = False) -> pl.DataFrame:
        """A table of `verb` (a lemma's number), `part`, and the count of each frame.

        It is sorted by verb and part. `of_document` gives each document's part, or -1 to leave it
        out. With `left_out`, the table has the lemmas that the clean-up removed, and no others.
        """
        wanted = self.lemmas.table["reason"].is_not_null().to_numpy() == left_out
        parts = int(of_document.max(initial=0)) + 1

        def count(block: _Block) -> tuple[Ints, Ints]:
            part = of_document.take(self.corpus.document_of(block.positions))
            keys = (block.lemmas.astype(np.int64) * parts + part) * len(Frame) + block.frames
            keys = np.sort(keys[(part >= 0) & wanted.take(block.lemmas)])
            cells, frames = np.divmod(keys, len(Frame))
            fresh = changes(cells)
            places = (fresh.cumsum() - 1) * len(Frame) + frames
            table = np.bincount(places, minlength=int(fresh.sum()) * len(Frame))
            return cells[fresh], table.astype(np.int32).reshape(-1, len(Frame))

        cells, tables = map(np.concatenate, zip(*in_parallel(count, self.blocks), strict=True))
        order = np.argsort(cells, kind="stable")
        first = np.flatnonzero(changes(cells[order]))
        verb, part = (half.astype(np.int32) for half in np.divmod(cells[order[first]], parts))
        sums = {
            name: np.add.reduceat(tables[order, frame], first, dtype=np.int32)
            for frame, name in enumerate(FRAME_NAMES)
        }
        return pl.DataFrame({"verb": verb, "part": part, **sums})

    def by_period(self, verbs: Sequence[int], of_document: Ints, periods: int) -> Ints:
        """The counts of some verbs, as an array by verb, frame and period."""
        found = self.counts(of_document).filter(pl.col("verb").is_in(list(verbs)))
        row = np.zeros(len(self.lemmas), dtype=np.int64)
        row[list(verbs)] = np.arange(len(verbs))
        table = np.zeros((len(verbs), len(Frame), periods), dtype=np.int64)
        table[row[found["verb"]], :, found["part"].to_numpy()] = found[FRAME_NAMES].to_numpy()
        return table

    def tokens(self, documents: Mask) -> pl.DataFrame:
        """The cpos, lemma and frame of each verb token in these documents."""
        kept = self.lemmas.table["reason"].is_null().to_numpy()
        names = pl.Series("frame", FRAME_NAMES)

        def listing(block: _Block) -> pl.DataFrame:
            rows = documents.take(self.corpus.document_of(block.positions)) & kept[block.lemmas]
            cpos = pl.Series("cpos", block.positions[rows], pl.Int64)
            lemmas = self.lemmas.names.gather(block.lemmas[rows])
            return pl.DataFrame([cpos, lemmas, names.gather(block.frames[rows])])

        return pl.concat(in_parallel(listing, self.blocks))

    def lines(self, verbs: Sequence[int], frames: Sequence[Frame], documents: Mask) -> Result:
        """The concordance of some verbs in some frames."""
        chosen = np.zeros((len(self.lemmas), len(Frame)), dtype=np.bool_)
        chosen[np.ix_(verbs, frames)] = True
        found = np.concatenate([b.positions[chosen[b.lemmas, b.frames]] for b in self.blocks])
        return lines_at(self.corpus, found, found, documents)

    def lines_of(self, lemma: str, frames: Sequence[Frame], documents: Mask) -> Result:
        number = self.lemmas.names.index_of(lemma)
        return self.lines([] if number is None else [number], frames, documents)


def parsed_documents(context: Context, corpus: StoredCorpus, where: str | None) -> Mask:
    """The documents that --where chooses. Those without parses are no part of any size."""
    chosen, parsed = document_mask(context, corpus, where), corpus.documents_with("dep")
    if not (chosen & parsed).any():
        raise WorkbenchError(f"None of these documents of '{corpus.name}' has dependency parses.")
    if unparsed := document_count(corpus, chosen & ~parsed):
        context.note(f"Left out: {counted(unparsed, 'document')} without dependency parses.")
    return chosen & parsed


def _classified(corpus: StoredCorpus, options: FrameOptions) -> Arrays:
    """The `positions` of all verb tokens, and for each the `bits` of its frame and marks."""
    heads, roles, codes = corpus.heads, roles_of_codes(corpus), corpus.codes
    words = corpus.lexicon["word"]
    hashes = np.random.default_rng(0).integers(2**64, size=len(words.values), dtype=np.uint64)
    hashes = hashes.take(words.ids)

    def read(rows: tuple[int, int]) -> tuple[Ints, Ints]:
        first_document, stop_document = rows
        edges = corpus.document_edges[first_document : stop_document + 1]
        start, stop = edges[0], edges[-1]
        progress("Verb frames", int(start), corpus.size)
        own_codes = codes[start:stop].astype(np.intp)
        own = roles.take(own_codes)
        found = classify(
            own,
            heads[start:stop],
            as_in_paper=options.rules == "paper",
            bare_frame=Frame[options.bare_participles.upper()],
        )
        bits = found.frames.copy()
        bits[found.after_owner] |= _AFTER_OWNER
        bits[found.before_owner] |= _BEFORE_OWNER
        if options.max_repeats:
            opens = np.flatnonzero(has(own, Role.OPENS_SENTENCE))
            copies = _copies(hashes.take(own_codes), opens, edges - start)
            sentences = np.searchsorted(opens, found.positions, "right") - 1
            bits[copies[sentences] > options.max_repeats] = _REPEATED | Frame.IGNORED.value
        return (found.positions + start).astype(np.int32), bits

    positions, bits = zip(*in_parallel(read, corpus.document_blocks(_BLOCK_TOKENS)), strict=True)
    return {"positions": np.concatenate(positions), "bits": np.concatenate(bits)}


def verb_frames(context: Context, corpus: StoredCorpus, options: FrameOptions) -> VerbFrames:
    """Find the frames in the whole corpus, so that a token's frame does not depend on --where."""
    whole = corpus.whole
    name = f"verb frames {options.rules} {options.bare_participles} {options.max_repeats}"
    verbs = whole.cache.arrays(name, lambda: _classified(whole, options))
    lemmas = lemmas_of(context, corpus, options)

    def reading(rows: tuple[int, int]) -> _Reading:
        edges = whole.document_edges[list(rows)]
        own = slice(*np.searchsorted(verbs["positions"], edges))
        positions, bits = verbs["positions"][own], verbs["bits"][own]
        block = _Block(positions, lemmas.of_code.take(whole.codes.take(positions)), bits & _FRAME)
        after, before = (np.flatnonzero(bits & side > 0) for side in (_AFTER_OWNER, _BEFORE_OWNER))
        return _Reading(block, after, before, int(np.count_nonzero(bits & _REPEATED)))

    readings = in_parallel(reading, whole.document_blocks(_BLOCK_TOKENS))
    _share_objects(readings, len(lemmas))
    if repeats := sum(reading.repeated for reading in readings):
        context.note(
            f"Ignored: {counted(repeats, 'verb token')} in sentences that occur more than "
            f"{counted(options.max_repeats, 'time')} in their document (--max-repeats)."
        )
    _note_left_out(context, lemmas, options)
    return VerbFrames(corpus, lemmas, [reading.block for reading in readings])


def _copies(hashes: NDArray[np.uint64], opens: Ints, document_edges: Ints) -> Ints:
    """How often each sentence occurs in its document, given a random number for each word."""
    places = np.arange(len(hashes)) - opens.repeat(np.diff(opens, append=len(hashes)))
    hashes *= (2 * places + 1).view(np.uint64)
    hashes ^= hashes >> np.uint64(29)  # or sums would not tell "a b b a" from "b a a b"
    keys = np.add.reduceat(hashes, opens) + np.searchsorted(document_edges, opens, "right").view(
        np.uint64
    )
    _, sentence, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[sentence]


def _share_objects(readings: Sequence[_Reading], lemmas: int) -> None:
    """Give a neighbour's object to the verbs that usually have one of their own.

    A verb with no other tokens to judge by gets it only if it stands between the object and that
    object's head, since there the parse itself implies that the object is shared.
    """
    transitive, judged = np.zeros((2, lemmas), dtype=np.int64)
    for reading in readings:
        block, after, before = reading.block, reading.after_owner, reading.before_owner
        settled = block.frames != Frame.IGNORED
        settled[after] = settled[before] = False
        np.add.at(judged, block.lemmas[settled], 1)
        np.add.at(transitive, block.lemmas[settled & (block.frames != Frame.INTRANSITIVE)], 1)
    usually = (2 * transitive >= judged) & (judged > 0)
    usually_or_unknown = usually | (judged == 0)
    for reading in readings:
        block, after, before = reading.block, reading.after_owner, reading.before_owner
        block.frames[after[usually_or_unknown[block.lemmas[after]]]] = Frame.ACTIVE
        block.frames[before[usually[block.lemmas[before]]]] = Frame.ACTIVE


def _note_left_out(context: Context, lemmas: Lemmas, options: FrameOptions) -> None:
    reasons = {
        ODD: "with special characters, fewer than 3 letters or no vowel",
        SELDOM_VERB: f"of whose tokens less than {options.min_verb_share:.0%} are verbs",
        EXCLUDED: "by --exclude",
    }
    verbs = lemmas.table.filter(pl.col("verb_tokens") > 0).sort(-pl.col("verb_tokens"), "lemma")
    for reason, words in reasons.items():
        if len(names := verbs.filter(reason=reason)["lemma"]):
            commonest = some_of(names, 4)
            context.note(f"Left out: {counted(len(names), 'verb lemma')} {words} ({commonest}).")

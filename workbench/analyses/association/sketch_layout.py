"""Laying a word sketch out: the order and the headings of its relations, and its columns."""

from collections.abc import Mapping
from functools import cached_property

import polars as pl

from workbench.analyses.association.relations import HEAD, PREPOSITION
from workbench.core.errors import WorkbenchError
from workbench.core.figure import Figure
from workbench.core.result import Row
from workbench.engine.ranking_figure import ranking_figure

LEFT, RIGHT = "left", "right"
NODE, PERIOD = "node", "period"  # the columns that tell two words, or the periods, apart
Part = str | int  # a word, or the first year of a period
TYPICAL_OF = "typical of"
_MOST_COLUMNS = 12
_DRAWN_RELATIONS = 6
_FEWEST_ROWS_A_PART = 2
_FEWEST_TO_BE_TYPICAL = 2
_DRAWN_WORDS_A_PART = 10
# For spaCy's English labels and for Universal Dependencies. ~ stands for the word.
_HEADINGS = {
    "amod": "adjectives",
    "advmod": "adverbs",
    "compound": "noun + ~",
    "nsubj": "subjects",
    "nsubjpass|nsubj:pass": "passive subjects",
    "dobj|obj": "objects",
    "dative|iobj": "indirect objects",
    "prt|compound:prt": "particles",
    "conj": "~ and/or …",
    "xcomp": "~ to do",
    "ccomp": "~ that …",
    "acomp": "~ + adjective",
    "attr": "~ + noun",
    "relcl|acl:relcl": "~ which …",
    "poss|nmod:poss": "possessors",
    "head:amod": "nouns modified",
    "head:advmod": "words modified",
    "head:compound": "~ + noun",
    "head:nsubj": "subject of",
    "head:nsubjpass|head:nsubj:pass": "passive subject of",
    "head:dobj|head:obj": "object of",
    "head:dative|head:iobj": "indirect object of",
    "head:conj": "… and/or ~",
    "head:xcomp": "… to ~",
    "head:acomp": "verb + ~",
    "head:poss|head:nmod:poss": "~'s …",
}
_HEADING_OF = {name: heading for names, heading in _HEADINGS.items() for name in names.split("|")}
_OPEN_CLASSES = {"NOUN": "nouns", "VERB": "verbs", "ADJ": "adjectives", "ADV": "adverbs"}
_OTHER_CLASSES = {
    "ADP": "adpositions",
    "AUX": "auxiliaries",
    "CCONJ": "coordinators",
    "DET": "determiners",
    "INTJ": "interjections",
    "NUM": "numerals",
    "PART": "particles",
    "PRON": "pronouns",
    "PROPN": "names",
    "SCONJ": "subordinators",
}


def _side_heading(relation: str, classes: Mapping[str, str]) -> str | None:
    side, _, word_class = relation.partition(" ")
    if side in (LEFT, RIGHT) and word_class in classes:
        return f"{classes[word_class]} {'before' if side == LEFT else 'after'}"
    return None


def _heading(relation: str) -> str | None:
    """What a linguist calls a relation. None for minor ones, such as determiners."""
    if relation.startswith(PREPOSITION):
        return f"~ {relation.removeprefix(PREPOSITION)} …"
    if relation.startswith(HEAD + PREPOSITION):
        return f"… {relation.removeprefix(HEAD + PREPOSITION)} ~"
    return _HEADING_OF.get(relation) or _side_heading(relation, _OPEN_CLASSES)


class Layout:
    """`key` is the column that holds each row's part, and `labels` has the parts' names."""

    def __init__(
        self, table: pl.DataFrame, word: str, key: str | None, labels: Mapping[Part, str], top: int
    ) -> None:
        self.word, self.key, self.labels = word, key, labels
        self._rows_a_part = max(top // len(labels), min(top, _FEWEST_ROWS_A_PART))
        totals = dict(table.group_by("relation").agg(pl.col("observed").sum()).rows())
        relations = sorted(totals, key=lambda name: (not _heading(name), -totals[name], name))
        stands_for = "~" if key == NODE else word.rpartition("/")[0] or word
        self.headings: dict[str, str] = {}
        for name in relations:
            heading = _heading(name) or _side_heading(name, _OTHER_CLASSES) or name
            heading = heading.replace("~", stands_for)
            is_taken = heading == TYPICAL_OF or heading in self.headings.values()
            self.headings[name] = f"{heading} ({name})" if is_taken else heading
        order = [pl.col("relation").cast(pl.Enum(relations))]
        if key:
            order.append(pl.col(key).cast(pl.String).cast(pl.Enum(list(map(str, labels)))))
        self.table = table.sort(*order, -pl.col("log_dice").round_sig_figs(9), "word").with_columns(
            heading=pl.col("relation").replace_strict(self.headings, return_dtype=pl.String)
        )

    @cached_property
    def shown(self) -> pl.DataFrame:
        """The rows of `table` that the columns have, with their `row`, `rank` and `cell`.

        Where parts are compared, the order is by how far the Dice score exceeds the others'. So a
        strong collocate comes before one that is merely absent elsewhere.
        """
        rows = self.table.with_row_index("row").with_columns(
            part=pl.col(self.key) if self.key else pl.lit(self.word)
        )
        rows = rows.filter(pl.col("relation").is_in(list(self.headings)[:_MOST_COLUMNS]))
        if self.key:
            lead = 2 ** pl.col("log_dice") * (1 - 2 ** -pl.col("difference"))
            rows = rows.filter(
                pl.col("difference") > 0, pl.col("observed") >= _FEWEST_TO_BE_TYPICAL
            )
            rows = rows.with_columns(lead=lead.round_sig_figs(9))
            rows = rows.sort("lead", descending=True, maintain_order=True)
        rank = pl.int_range(1, pl.len() + 1).over("relation", "part")
        rows = rows.with_columns(rank=rank).filter(pl.col("rank") <= self._rows_a_part)
        cells = [f"{word} {score:.1f}" for word, score in rows.select("word", "log_dice").rows()]
        return rows.with_columns(cell=pl.Series(cells, dtype=pl.String))

    def columns(self) -> pl.DataFrame:
        """A column for each relation. A cell has a word and its logDice."""
        lines: dict[tuple[int, int], Row] = {}
        places = {part: place for place, part in enumerate(self.labels)}
        for row in self.shown.iter_rows(named=True):
            place, label = places[row["part"]], self.labels[row["part"]]
            lines.setdefault((place, row["rank"]), {TYPICAL_OF: label})[row["heading"]] = row[
                "cell"
            ]
        used = set(self.shown["heading"])
        names = [TYPICAL_OF] if self.key or not used else []
        names += [heading for heading in self.headings.values() if heading in used]
        return pl.DataFrame([lines[key] for key in sorted(lines)], dict.fromkeys(names, pl.String))

    def row_behind(self, line: Row, column: str | None) -> Row:
        """The row of `table` that a cell of `columns` stands for; by default, the first cell's."""
        filled = [heading for heading in self.headings.values() if line.get(heading)]
        heading = column if column in self.headings.values() else filled[0]
        if heading in filled:
            for row in self.shown.filter(heading=heading, cell=line[heading]).iter_rows(named=True):
                if not self.key or self.labels[row["part"]] == line[TYPICAL_OF]:
                    return row
        raise WorkbenchError("This cell is empty, and so has no lines.")

    def figures(self) -> list[Figure]:
        """A panel for each main relation. Where parts are compared, a panel for each part."""
        title, split = f"The collocates of {self.word}, by relation", "heading"
        rows = self.shown.filter(pl.col("relation").is_in(list(self.headings)[:_DRAWN_RELATIONS]))
        if self.key:
            subject = "each word" if self.key == NODE else f"{self.word} in each period"
            title, split = f"The collocates that are most typical of {subject}", "label"
            names = pl.Enum(list(self.labels.values()))
            rows = self.shown.with_columns(
                word=pl.format("{} ({})", "word", "heading"),
                label=pl.col("part").replace_strict(self.labels, return_dtype=names),
            ).sort("label", maintain_order=True)
            rows = rows.filter(pl.int_range(pl.len()).over("label") < _DRAWN_WORDS_A_PART)
        figures = ranking_figure(rows, "sketch", "log_dice", split)
        for figure in figures:
            figure.title = title
            for layer in figure.layers():
                layer.rows = rows["row"].gather(layer.rows).to_list() if layer.rows else []
        return figures

"""A table whose columns are separate rankings, turned so that each ranking is one row.

A narrow screen or a page then shows the top of every ranking, and not the whole of the first few.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import polars as pl

from workbench.core.finding import Rankings
from workbench.output.reading import GAP


def is_wider_than(table: pl.DataFrame, room: int, width_of: Callable[[str], int] = len) -> bool:
    widths = [
        max(width_of(str(cell or "")) for cell in [column.name, *column])
        for column in table.get_columns()
    ]
    return sum(widths) + GAP * (len(widths) - 1) > room


@dataclass(frozen=True)
class _Ranking:
    column: str
    rows: list[int]  # of the original table, from the first rank on


@dataclass(frozen=True)
class TurnedTable:
    """`frame` has each ranking's heading, its part, and a column for each rank."""

    frame: pl.DataFrame
    first_columns: list[str]
    _rankings: list[_Ranking]

    @classmethod
    def of(cls, table: pl.DataFrame, declared: Rankings) -> Self:
        heading, keys = declared["heading"], [key for key in declared["parts"] if key in table]
        rows_of: dict[tuple[object, ...], list[int]] = {}
        for row in range(table.height):
            rows_of.setdefault(tuple(table[row, key] for key in keys), []).append(row)
        rankings, records = [], []
        for column in table.drop(keys).get_columns():
            for values, own in rows_of.items():
                if rows := [row for row in own if column[row] is not None]:
                    rankings.append(_Ranking(column.name, rows))
                    ranks = {str(rank): column[row] for rank, row in enumerate(rows, 1)}
                    records.append(
                        {heading: column.name, **dict(zip(keys, values, strict=True)), **ranks}
                    )
        return cls(pl.DataFrame(records, infer_schema_length=None), [heading, *keys, "1"], rankings)

    def origin(self, row: int, column: str) -> tuple[int, str]:
        """The cell of the original table. A heading or an empty cell stands for the first rank."""
        ranking = self._rankings[row]
        rows = {str(rank): own for rank, own in enumerate(ranking.rows, 1)}
        return rows.get(column, ranking.rows[0]), ranking.column

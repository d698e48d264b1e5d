"""Giving each document its year, and remembering where the year came from."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from workbench.formats.batch import Document
from workbench.formats.metadata.dates import (
    COMPOSED,
    EDITION,
    FIRST_PUBLISHED,
    UNDATED,
    date_fields,
    dates_of_day_counts,
    preferred_date,
    reaches_antiquity,
    written_year,
    year_in_id,
    year_of,
    years_in_paths,
)
from workbench.formats.reading import Problem, Reading

YEAR_GIVEN = "year_given"  # the field that keeps a `year` such as "c. 1850"
# A reader of headers says in this field which kind of date it has put into `date`. The field is
# not stored.
DATE_KIND = "(kind of date)"
LATE_EDITION = "late_edition"  # the kind of an edition's date that may be far from the text's own
FAR_APART = 20  # years

_FROM_NAME = "the name of the file, its folder or the text"
_HEADER_SOURCES = {
    COMPOSED: "the header's date of composition",
    FIRST_PUBLISHED: "the header's date of first publication or performance",
    EDITION: "the header's date of the edition used",
    LATE_EDITION: "the header's date of the edition used",
}
_SMALL_NUMBER = re.compile(r"-?[1-9]?[0-9]")
_PLAIN_YEAR = re.compile(rf"(?:-?[1-9][0-9]{{2,3}}(?:\.0)?|{UNDATED}|[0-9]+ (?:BC|AD))?")


class Dating:
    """A year comes from the sheet, else from the file's own metadata, else from its name.

    Documents are known here by their names, which must be final.
    """

    def __init__(self, reading: Reading, date_column: str) -> None:
        self._reading = reading
        self._date_column = date_column
        self.sources: dict[str, str] = {}  # where each dated document's year came from
        self._ancient: set[str] = set()  # the columns in which 34 is the year 34
        self._doubts: dict[str, tuple[Problem, str]] = {}

    def from_files(self, documents: list[Document]) -> None:
        """Date documents by their own fields or, if they have no date there, by their names."""
        fields_of = cache(self._date_fields)
        for name in dict.fromkeys(n for each in documents for n in fields_of(tuple(each.fields))):
            self._convert_day_counts(documents, name)
            self.inspect_column(name, (each.fields.get(name, "") for each in documents))
        without_fields = []
        for document in documents:
            fields = document.fields
            kind = fields.pop(DATE_KIND, "")
            dates = {name: fields[name] for name in fields_of(tuple(fields)) if fields[name]}
            if not dates:
                without_fields.append(document)
            elif dates.get("year") != UNDATED:
                chosen = self.take_year(document, dates, "the field")
                if kind and chosen == "date":
                    self._note_header_date(document, kind)
        years = years_in_paths([document.file for document in without_fields])
        for document in without_fields:
            document.year = year_in_id(document.name) or years[document.file]
            self.sources[document.name] = _FROM_NAME

    def _date_fields(self, names: tuple[str, ...]) -> list[str]:
        if self._date_column in names:
            return [self._date_column]
        return date_fields(name for name in names if name != DATE_KIND)

    def _convert_day_counts(self, documents: list[Document], name: str) -> None:
        having = [each.fields for each in documents if each.fields.get(name)]
        if dates := dates_of_day_counts([fields[name] for fields in having]):
            self.note_day_counts(name)
            for fields in having:
                fields[name] = dates.get(fields[name], fields[name])

    def inspect_column(self, name: str, cells: Iterable[str]) -> None:
        """Call this with all cells of a column of dates, before any year is taken from it."""
        if reaches_antiquity(cells):
            self._ancient.add(name)

    def note_day_counts(self, column: str) -> None:
        self._reading.note(
            f"The numbers in the column {column} were read as a spreadsheet's count of days."
        )

    def _note_header_date(self, document: Document, kind: str) -> None:
        self.sources[document.name] = _HEADER_SOURCES.get(kind, "the field date")
        if kind == LATE_EDITION:
            self._doubts[document.name] = (Problem.EDITION_DATE, str(document.year))

    def take_year(self, document: Document, dates: dict[str, str], place: str) -> str | None:
        """Set the year from the preferred one of these dates, and return that one's name."""
        for name in self._ancient.intersection(dates):
            if _SMALL_NUMBER.fullmatch(dates[name]):
                dates = dates | {name: written_year(int(dates[name]))}
        chosen = preferred_date(dates)
        document.year = year_of(dates[chosen]) if chosen else None
        self.sources[document.name] = f"{place} {chosen}"
        self._doubts.pop(document.name, None)
        if document.year and len(dates) > 1:
            far = [
                f"{name} is {year}"
                for name, date in dates.items()
                if (year := year_of(date)) and abs(year - document.year) >= FAR_APART
            ]
            if far:
                detail = f"took {document.year}, but {' and '.join(far)}"
                self._doubts[document.name] = (Problem.DATES_APART, detail)
        return chosen

    def inherit(self, document: Document, source: str, doubt: tuple[Problem, str] | None) -> None:
        """Take over what an earlier import found out about a document that is stored already."""
        self.sources[document.name] = source
        if doubt:
            self._doubts[document.name] = doubt

    def report(self, documents: Sequence[Document]) -> None:
        for document in documents:
            if document.year is None:
                self.sources.pop(document.name, None)
                given = document.fields.get(YEAR_GIVEN) or document.fields.get("date") or ""
                self._reading.report(Problem.UNDATED, document.name, given)
            elif document.name in self._doubts:
                problem, detail = self._doubts[document.name]
                self._reading.report(problem, document.name, detail)


def keep_given_years(documents: Sequence[Document]) -> None:
    """Remove the field `year`. If any value says more than a plain year, keep all as YEAR_GIVEN."""
    years = [document.fields.pop("year", "") for document in documents]
    if not all(map(_PLAIN_YEAR.fullmatch, set(years))):
        for document, year in zip(documents, years, strict=True):
            if year and year != UNDATED:
                document.fields[YEAR_GIVEN] = year

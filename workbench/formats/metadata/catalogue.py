"""Settling the documents' names, fields and years, from their files and from a sheet."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache

from workbench.core.errors import WorkbenchError
from workbench.core.wording import unknown
from workbench.formats.batch import Document
from workbench.formats.files.inputs import without_extension
from workbench.formats.metadata.dates import COMPOSED, EDITION, FIRST_PUBLISHED
from workbench.formats.metadata.dating import DATE_KIND, YEAR_GIVEN, Dating, keep_given_years
from workbench.formats.metadata.document_sheet import MetadataSheet
from workbench.formats.names import distinct_names, field_name, usable_name
from workbench.formats.reading import OTHER_WORKSHEET, Problem, Reading


def _tidy(text: str) -> str:
    text = " ".join(text.split())
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def _copies(documents: Sequence[Document]) -> list[Document]:
    return [replace(document, fields=dict(document.fields)) for document in documents]


class Catalogue:
    """The metadata of one import. `settle` changes the documents in place."""

    def __init__(
        self, reading: Reading, sheet: MetadataSheet | None, date_column: str | None
    ) -> None:
        self.reading = reading
        self._sheet = sheet
        self._date_column = usable_name(date_column) if date_column else ""
        self.dating = Dating(reading, self._date_column)

    def check(self, new: Sequence[Document], old: Sequence[Document]) -> list[Document]:
        """Raise the errors that `settle` would raise. Return settled copies of the new ones."""
        copies = _copies(new)
        Catalogue(Reading(), self._sheet, self._date_column).settle(copies, _copies(old))
        return copies

    def settle(self, new: list[Document], old: Sequence[Document] = ()) -> None:
        """`old` are the documents that the corpus has already. The sheet applies to those too."""
        _tidy_fields(new)
        self._refuse_unknown_date_column(new)
        self._name(new, {document.name for document in old})
        self.dating.from_files(new)
        documents = [*old, *new]
        if self._sheet and documents:
            self._join(self._sheet, documents, new)
        elif self._date_column and not new:
            self._date_by_stored_field(old)
        keep_given_years(documents)
        _drop_empty_fields(documents)
        self.dating.report(documents)

    def _refuse_unknown_date_column(self, documents: Sequence[Document]) -> None:
        chosen = self._date_column
        if not chosen or self._sheet or not documents:
            return
        known = dict.fromkeys(name for document in documents for name in document.fields)
        # A header that offers only one date has it in `date`, whatever its kind.
        is_a_kind = chosen in (COMPOSED, FIRST_PUBLISHED, EDITION) and DATE_KIND in known
        if chosen not in known and not is_a_kind:
            known.pop(DATE_KIND, None)
            raise WorkbenchError(unknown("field", chosen, known))

    def _date_by_stored_field(self, documents: Sequence[Document]) -> None:
        """A document that has no value in the field keeps its year."""
        chosen = self._date_column
        if chosen not in documents[0].fields:
            raise WorkbenchError(unknown("field", chosen, documents[0].fields))
        self.dating.inspect_column(chosen, (each.fields[chosen] for each in documents))
        for document in documents:
            if date := document.fields[chosen]:
                self.dating.take_year(document, {chosen: date}, "the field")

    def _name(self, documents: list[Document], taken: Collection[str]) -> None:
        """A document with no id is named after its file, with its folder if that is needed."""
        per_file = Counter(document.file for document in documents)
        paths = {file: _tidy(without_extension(file)) for file in per_file}
        stems = {file: path.rpartition("/")[2] for file, path in paths.items()}
        namesakes = Counter(stems.values())
        if len({path.partition("/")[0] for path in paths.values()}) == 1:
            # The folder that all files share tells none apart.
            paths = {file: path.partition("/")[2] for file, path in paths.items()}
        numbers: Counter[str] = Counter()
        for document in documents:
            file = document.file
            numbers[file] += 1
            if not (name := _tidy(document.name)):
                name = paths[file] if namesakes[stems[file]] > 1 else stems[file]
                if per_file[file] > 1:
                    name += f"-{numbers[file]}"
            document.name = name
            if name in taken:
                raise WorkbenchError(
                    f"The corpus has a document '{name}' already. Leave {file} out, or rename it."
                )
        self._number_repeated_names(documents, taken)

    def _number_repeated_names(self, documents: list[Document], taken: Collection[str]) -> None:
        used = {*taken, *(document.name for document in documents)}
        seen: Counter[str] = Counter()
        for document in documents:
            name = document.name
            seen[name] += 1
            if seen[name] > 1:
                while f"{name}~{seen[name]}" in used:
                    seen[name] += 1
                document.name = f"{name}~{seen[name]}"
                self.reading.report(Problem.RENAMED, document.name, f"in {document.file}")

    def _join(self, sheet: MetadataSheet, documents: list[Document], new: list[Document]) -> None:
        rows = sheet.join(documents)
        for name in sheet.dates:
            self.dating.inspect_column(name, sheet.frame[name].drop_nulls())
        cells = sheet.frame.fill_null("").to_dicts()
        new_names = {document.name for document in new}
        for document, row in zip(documents, rows, strict=True):
            is_new = document.name in new_names
            if row is not None:
                values = {name: _tidy(value) for name, value in cells[row].items()}
                self._apply_row(sheet, document, values, is_new)
            elif is_new or not new:
                self.reading.report(Problem.NO_ROW, document.name, document.file)
        for line, key in sheet.unused(rows):
            self.reading.report(Problem.NO_TEXT, key, f"line {line}")
        for name in sheet.unread_worksheets:
            self.reading.report(Problem.PASSED_OVER, f"{sheet.path.name}: {name}", OTHER_WORKSHEET)
        for name in sheet.day_counts:
            self.dating.note_day_counts(name)
        if not sheet.dates:
            self.reading.note(
                "The sheet has no column called year or date. "
                "If another column holds the dates, name it with --date-column."
            )

    def _apply_row(
        self, sheet: MetadataSheet, document: Document, values: dict[str, str], is_new: bool
    ) -> None:
        """An empty cell keeps what a new file says, but clears what an earlier sheet said."""
        if dates := {name: values[name] for name in sheet.dates if values[name]}:
            self.dating.take_year(document, dates, "the sheet's column")
            document.fields.pop(YEAR_GIVEN, None)
            document.fields.pop("year", None)
        elif not is_new and any(map(document.fields.get, sheet.dates)):
            document.year = None  # its date came from a cell that is empty now
            document.fields.pop(YEAR_GIVEN, None)
        if len(sheet.keys) == 1 and sheet.keys[0] not in sheet.dates:
            del values[sheet.keys[0]]  # it only repeats the document's name
        for name, value in zip(map(field_name, values), values.values(), strict=True):
            if value or not is_new or name not in document.fields:
                document.fields[name] = value


def _tidy_fields(documents: Sequence[Document]) -> None:
    @cache
    def stored_names(given: tuple[str, ...]) -> list[str]:
        names = distinct_names(field_name(usable_name(name)) for name in given)
        return [old if old == DATE_KIND else new for old, new in zip(given, names, strict=True)]

    for document in documents:
        values = map(_tidy, document.fields.values())
        document.fields = dict(zip(stored_names(tuple(document.fields)), values, strict=True))


def _drop_empty_fields(documents: Sequence[Document]) -> None:
    filled = {name for each in documents for name, value in each.fields.items() if value}
    for document in documents:
        if not filled.issuperset(document.fields):
            document.fields = {
                name: value for name, value in document.fields.items() if name in filled
            }

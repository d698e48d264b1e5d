"""Finding the year in a date, as catalogues, spreadsheets and file names write it."""

import datetime
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

# As the value of the field `year`, this also stops the search for a date anywhere else.
UNDATED = "undated"
# The fields in which a reader gives the dates that a header offers, the preferred one first.
COMPOSED, FIRST_PUBLISHED, EDITION = "date_composed", "date_first_published", "date_edition"

_YEAR = r"(?:1[0-9]{3}|20[0-9]{2})"
_MONTH_DAY = r"(?:0[0-9]|1[0-2])(?:[0-2][0-9]|3[01])"
_ABOUT = r"(?i)[\[( ]*(?:c|ca|circa|about|um|~)?\.? *"
_NUMBER = re.compile(_ABOUT + r"(-?[0-9]{3,4}|[12][,.' ][0-9]{3})(?:[.,]0+)?s?[\])?. ]*")
_ERA = re.compile(
    _ABOUT + r"(?:A\.? ?D\.? *([0-9]{1,4})|([0-9]{1,4}) *(B\.? ?C|A\.? ?D|C\.?E)[.E]*)\W*"
)
_CORRECTED = re.compile(rf"{_YEAR}[^\[]*\[\D{{0,20}}({_YEAR})(?![0-9])|i\. ?e\.?,? *({_YEAR})")
_ANYWHERE = re.compile(
    rf"(?<![0-9])(?:({_YEAR})(?:{_MONTH_DAY}(?:[0-9]{{4}}|[0-9]{{6}})?)?"
    rf"|[0-3][0-9][0-3][0-9]({_YEAR}))(?![0-9])|^(0[1-9][0-9]{{2}})-[01][0-9]"
)
_EARLY_SPAN = re.compile(_ABOUT + r"([1-9][0-9]{2}) *[-–] *(?:[1-9][0-9]{2}|1[0-9]{3})")
_DECADE = re.compile(_ABOUT + r"(1[0-9]{2}|20[0-9])[-?xu_][\])?. ]*")

_IN_NAME = re.compile(rf"(?<![0-9])({_YEAR})(?:{_MONTH_DAY})?(?![0-9])")
_FOLDER = re.compile(rf"({_YEAR})(?:s|[-_][0-9]{{2,4}})?")
_ID = re.compile(rf"({_YEAR})(?:[-_.][^\W\d]|-[01][0-9]-[0-3][0-9])")
# Numbers of Project Gutenberg, of the canons of Latin and Greek, and of library catalogues.
_CATALOGUE_NUMBER = re.compile(
    r"(?i)(?<![a-z])(?:pg|phi|tlg|stoa|ms|mss|no|nr|id|stc|wing)[-_. ]?[0-9]{4}(?![0-9])"
    r"|^[0-9]{4}-0(?=\.)"
)
_NO_YEAR = re.compile(r"00[0-9][1-9]|0?999|2[1-9][0-9]{2}|[3-8][0-9]{3}")

_PLAIN_DATE_FIELDS = (
    *("year", "date", "reference_year", "jahr", "datum", "année", "annee", "año", "anno", "ano"),
    *("fecha", "jaar", "år", "ár", "vuosi", "rok", "год", "yr"),
)
_COMPOSITION = re.compile(
    r"(?:(?:date|year)_?(?:of_)?)?(?:created|creation|composed|composition|written|orig)"
    r"(?:_?(?:date|year|at))?"
)
_PUBLICATION = re.compile(
    r"(?:(?:date|year)_?(?:of_)?)?(?:first_?(?:edition|published|publication|printed)|published)"
    r"(?:_?(?:date|year))?"
)
_DATE_LIKE = re.compile(r"(?:^|_)(?:pub|text)?(?:year|date|datefrom|datetime|timestamp)(?:_|$)")
_NOT_THE_TEXTS_DATE = re.compile(
    "birth|born|death|died|author|access|updat|modif|releas|digit|crawl|collect|download"
    "|retriev|scan|added|electronic|export"
)

_DAY_COUNT = re.compile(r"(-?[0-9]{1,6})(?:[.,][0-9]+)?")
_DAY_ZERO = datetime.date(1899, 12, 30)
_LAST_DAY = 73_000  # in the year 2099
_FIRST_DAY = -330_000  # about the year 1000


@lru_cache(1 << 16)
def year_of(date: str) -> int | None:
    """The year of a date, or None. A span gives its first year, and a corrected date the new."""
    date = unicodedata.normalize("NFKC", date[:200]).strip()
    date = re.sub(r"(?<![0-9])([0-9]{1,3})\[([0-9]{1,3})\??\]", r"\1\2", date)  # 18[50]
    date = re.sub(r"\[([0-9]{1,3})\](?=[0-9])", r"\1", date)  # [18]50
    if found := _NUMBER.fullmatch(date):
        year = int(re.sub("[,.' ]", "", found[1]))
        return year if 100 <= abs(year) < 3000 and year != -999 else None
    if found := _ERA.fullmatch(date):
        year = int(found[1] or found[2])
        if (found[3] or "").upper().startswith("B"):
            year = -year
        return year
    if found := _EARLY_SPAN.fullmatch(date) or _CORRECTED.search(date) or _ANYWHERE.search(date):
        return int(found[found.lastindex or 0])
    found = _DECADE.fullmatch(date)
    return int(found[1]) * 10 if found else None


def reaches_antiquity(column: Iterable[str]) -> bool:
    """Whether a column has years before 1000, so that its 34 or -56 is a year too.

    Elsewhere such numbers are more likely a short form of 1934, or a code for an unknown date.
    """
    years = {int(cell) for cell in set(column) if re.fullmatch(r"-?[0-9]{1,3}", cell)}
    years -= {999, -999, -99, -9, -1}
    return any(year < 0 or year >= 100 for year in years)


def written_year(year: int) -> str:
    """A year as text that `year_of` reads back."""
    if year < 0:
        return f"{-year} BC"
    return f"{year} AD" if year < 100 else str(year)


def date_fields(names: Iterable[str]) -> list[str]:
    """The fields that hold a text's date, the preferred one first.

    A field that is simply called year or date comes first. Then come the date of composition,
    the date of first publication, and any other date.
    """
    names = list(names)
    ranked = [name for name in _PLAIN_DATE_FIELDS if name in names]
    ranked += filter(_COMPOSITION.fullmatch, names)
    ranked += filter(_PUBLICATION.fullmatch, names)
    ranked += [n for n in names if _DATE_LIKE.search(n) and not _NOT_THE_TEXTS_DATE.search(n)]
    if "decade" in names:
        ranked.append("decade")
    return list(dict.fromkeys(ranked))


def preferred_date(dates: dict[str, str]) -> str | None:
    """Of fields in the order of `date_fields`, the name of the first one that gives a year.

    A field such as `created` is skipped if its year is after that of publication. It then tells
    when the record was made, and not when the text was written.
    """
    years = {name: year for name, date in dates.items() if (year := year_of(date)) is not None}
    published = [year for name, year in years.items() if _PUBLICATION.fullmatch(name)]
    for name, year in years.items():
        if not (_COMPOSITION.fullmatch(name) and published and year > max(published)):
            return name
    return None


def dates_of_day_counts(column: Collection[str]) -> dict[str, str]:
    """The cells of a date column that are a spreadsheet's count of days, each with its date.

    A date cell that loses its format becomes the number of days since 30 December 1899. One such
    number of five digits shows that this happened to the column. A number that could be a year
    stays a year, unless most of the column's cells could not be years.
    """
    matches = {cell: _DAY_COUNT.fullmatch(cell) for cell in set(column)}
    days = {cell: int(found[1]) for cell, found in matches.items() if found}
    days = {cell: count for cell, count in days.items() if _FIRST_DAY <= count <= _LAST_DAY}
    if not any(abs(count) >= 10_000 for count in days.values()):
        return {}
    certain = sum(abs(days.get(cell, 0)) >= 3_000 for cell in column)
    if certain <= len(column) / 2:
        days = {cell: count for cell, count in days.items() if not 1_000 <= count <= 2_100}
    return {
        cell: (_DAY_ZERO + datetime.timedelta(count)).isoformat()
        for cell, count in days.items()
        if count not in (0, 9_999, -999)  # the usual codes for an unknown date
    }


def year_in_id(name: str) -> int | None:
    """The year in an id such as `1790-Washington` or `1790-01-08`. Other numbers do not count."""
    found = _ID.match(name)
    return int(found[1]) if found else None


def years_in_paths(paths: Sequence[str]) -> dict[str, int | None]:
    """The year in each file's name, or else in a folder that is called just `1850` or `1850s`."""
    names = {path: _CATALOGUE_NUMBER.sub("", path.rpartition("/")[2]) for path in paths}
    shapes = {name: re.sub("[0-9]+", "0", name) for name in names.values()}
    numbered = {shape for name, shape in shapes.items() if _has_a_serial_number(name)}
    years: dict[str, int | None] = {}
    for path, name in names.items():
        found = None if shapes[name] in numbered else _IN_NAME.search(name)
        *folders, whole_name = path.split("/")
        for folder in reversed(folders):
            # Project Gutenberg keeps 1456-0.txt in the folder 1456.
            if not found and folder not in whole_name:
                found = _FOLDER.fullmatch(folder)
        years[path] = int(found[1]) if found else None
    return years


def _has_a_serial_number(name: str) -> bool:
    """Whether this is a name such as text0001 or text2701. Beside it, text1850 is no year."""
    numbers = re.findall("[0-9]+", name)
    if len(numbers) == 1:
        return bool(_NO_YEAR.fullmatch(numbers[0]))
    return "0001" in numbers and "0000" not in numbers and not _IN_NAME.search(name)

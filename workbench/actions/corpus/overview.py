"""What a corpus holds in each period, so that a shift in genre is not mistaken for change."""

import polars as pl

from workbench.actions.corpus.lines_overview import with_lines_overview
from workbench.core.commands import command
from workbench.core.figure import PERIOD, Figure, Layer, Panel
from workbench.core.periods import Periods
from workbench.core.result import Result, Row
from workbench.core.wording import counted, some_of
from workbench.engine.context import Context
from workbench.engine.spellings import spelling_entries, tokens_by_document
from workbench.formats.reading import NOTES, Problem
from workbench.query.values import quoted
from workbench.store.corpus import StoredCorpus
from workbench.store.designs import corpus_design
from workbench.store.lines import holds_lines
from workbench.store.statements import statement
from workbench.store.unpacking import stored_table

REPORT = dict.fromkeys(("problem", "name", "detail"), pl.String)
YEAR_SOURCES = "year_sources"  # the stored table that says where each document's year came from
VALUES_LISTED = 30  # of each field; the rarer values are summed as OTHER
OTHER = "(other)"
_UNRECORDED = "a source that was not recorded"
_TIME_FIELDS = ("decade", "period", "century")  # these differ between periods by their nature
_VALUES_DRAWN = 8
_PANELS = 6
_SPELLING_SHARES = ("normalized", "unknown")
_NOTABLY_NORMALIZED = 0.001  # a share of tokens
_NAMED_IN_NOTES = 8
_HEADINGS = {
    Problem.PASSED_OVER: "Files passed over",
    Problem.LEFT_OUT: "Kinds of text that were left out",
    Problem.UNDATED: "Undated documents",
    Problem.DATES_APART: "Documents with dates that are far apart",
    Problem.EDITION_DATE: "Documents dated only by an edition, which may be later than the text",
    Problem.NO_ROW: "Texts with no row in the sheet",
    Problem.NO_TEXT: "Sheet rows with no text",
    Problem.DUPLICATE: "Duplicate texts, which were kept",
    Problem.RENAMED: "Documents renamed, as their id was taken",
    Problem.NO_CLASS: "Tags with no word class",
}
# What the user can do about a problem. {corpus} stands for the name of the corpus.
_REMEDIES = {
    Problem.DATES_APART: "To take another date, run "
    "`workbench corpus redate {corpus} --date-column FIELD`.",
    Problem.EDITION_DATE: "Give the true dates in a sheet, with --metadata or with "
    "`workbench corpus redate {corpus} SHEET`. --date-column names its column.",
}
_SIZES = (pl.len().cast(pl.Int64).alias("documents"), pl.col("size").sum().alias("tokens"))


def year_sources(corpus: StoredCorpus) -> pl.Series:
    """Where each document's year came from. It is null for an undated document."""
    stored = stored_table(corpus, YEAR_SOURCES)
    if stored is not None:
        return stored["source"]
    unknown = pl.when(pl.col("year").is_not_null()).then(pl.lit(_UNRECORDED))
    return corpus.documents.select(source=unknown).to_series()


def summary(corpus: StoredCorpus) -> pl.DataFrame:
    attributes = [*corpus.attributes, "head"] if corpus.parsed else corpus.attributes
    return corpus.documents.select(
        corpus=pl.lit(corpus.name),
        tokens=pl.col("size").sum(),
        documents=pl.len().cast(pl.Int64),
        sentences=pl.lit(corpus.facts["sentences"], pl.Int64),
        first_year=pl.col("year").min(),
        last_year=pl.col("year").max(),
        undated=pl.col("year").null_count().cast(pl.Int64),
        attributes=pl.lit(", ".join(attributes)),
        fields=pl.lit(", ".join(corpus.fields)),
    )


def overview(context: Context, corpus: StoredCorpus, periods: str = "10") -> Result:
    """The tables and the figure of `corpus show`. Undated documents have no period."""
    years = corpus.documents["year"]
    spans = Periods.parse(periods, years.drop_nulls().to_numpy())
    index = pl.Series(spans.index(years.fill_null(0).to_numpy())).replace(-1, None)
    period = pl.Series(spans.first, dtype=pl.Int64).gather(index).set(years.is_null(), None)
    inside = period.is_not_null() | years.is_null()
    documents = corpus.documents.filter(inside)
    sizes = pl.DataFrame({"period": period.filter(inside), "size": documents["size"]})
    by_period = sizes.group_by("period").agg(_SIZES).sort("period", nulls_last=True)
    values = [_values(sizes, documents[name]) for name in corpus.fields]
    fields = pl.concat(values or [_values(sizes.clear(), pl.Series("", [], pl.String))])
    spelling = _spelling(context, corpus, period, inside)
    report = stored_table(corpus, "report")
    design = corpus_design(context.folder, corpus)
    tables = {
        "corpus": summary(corpus).with_columns(unit=pl.lit(design.unit), hold=pl.lit(design.hold)),
        "periods": by_period,
        "fields": fields,
        "spelling": spelling,
        "dates": _dates(corpus),
        "regions": _regions(corpus),
        "tags": corpus.frame(statement("tag_examples")),
        "report": pl.DataFrame(schema=REPORT) if report is None else report,
    }
    drawn = [each for each in values if 1 < each["value"].n_unique() <= _VALUES_DRAWN]
    _note_dates(context, tables["dates"])
    if tables["regions"].height:
        names = some_of(tables["regions"]["name"], 20)
        context.note(f"Regions that can be searched: {names}.")
    _note_report(context, tables["report"], corpus.name)
    _note_design(context, design.unit, design.hold, corpus.name)
    _note_shifts(context, drawn, corpus.name)
    _note_spelling(context, spelling, corpus.name)

    def lines(row: Row, column: str | None) -> Result:
        tests = [f"{name}={quoted(row[name])}" for name in ("pos", "upos") if row[name]]
        search = command("search")
        query = f"[{' & '.join(tests)}]"
        return search.run(context, search.parameters.parse({"corpus": corpus.name, "query": query}))

    context.period_ends.update(zip(spans.first.tolist(), spans.last.tolist(), strict=True))
    figures = _figures(corpus.name, by_period, spelling, drawn)
    result = Result(tables, figures, line_sources={"tags": lines})
    return with_lines_overview(context, corpus, result) if holds_lines(corpus) else result


def _values(sizes: pl.DataFrame, field: pl.Series) -> pl.DataFrame:
    """The size of each of a field's values in each period. `share` is of the period's tokens."""
    rows = sizes.with_columns(value=field.cast(pl.String))
    totals = rows.group_by("value").agg(pl.col("size").sum())
    rare = totals.sort("size", "value", descending=[True, False])["value"][VALUES_LISTED:]
    is_rare = pl.col("value").is_in(rare.implode())
    return (
        rows.group_by("period", value=pl.when(is_rare).then(pl.lit(OTHER)).otherwise("value"))
        .agg(_SIZES)
        .select(
            pl.lit(field.name).alias("field"),
            *("value", "period", "documents", "tokens"),
            share=pl.col("tokens") / pl.col("tokens").sum().over("period"),
        )
        .sort("value", "period", nulls_last=True)
    )


def _spelling(
    context: Context, corpus: StoredCorpus, period: pl.Series, inside: pl.Series
) -> pl.DataFrame:
    """The share of each period's tokens that were normalized, and that are no modern word."""
    entries = spelling_entries(context.folder, corpus)
    counts = [tokens_by_document(corpus, entries, name) for name in _SPELLING_SHARES]
    documents = pl.DataFrame(counts).with_columns(period=period, size=corpus.documents["size"])
    size = pl.sum("size")
    table = documents.filter(inside).group_by("period")
    shares = table.agg(size.alias("tokens"), pl.col(_SPELLING_SHARES).sum() / size)
    if entries["unknown"].has_nulls():
        shares = shares.with_columns(unknown=pl.lit(None, pl.Float64))
    return shares.sort("period", nulls_last=True)


def _is_old(spelling: pl.DataFrame) -> bool:
    return bool((spelling["normalized"] >= _NOTABLY_NORMALIZED).any())


def _note_spelling(context: Context, spelling: pl.DataFrame, corpus: str) -> None:
    def span(shares: pl.Series) -> str:
        lowest, highest = (f"{share:.1%}" for share in shares.sort().gather([0, -1]))
        return lowest if lowest == highest else f"{lowest} to {highest}"

    if not _is_old(spelling):
        return
    note = f"Of a period's tokens, {span(spelling['normalized'])} were normalized"
    if not spelling["unknown"].has_nulls():
        note += f", and {span(spelling['unknown'])} are still no modern word"
    context.note(
        f"{note}. Tags are less sure where these shares are high. See `workbench corpus show "
        f"{corpus} --table spelling` and `workbench spelling doubtful {corpus}`."
    )


def _dates(corpus: StoredCorpus) -> pl.DataFrame:
    years = corpus.documents.select("year", "size", source=year_sources(corpus)).drop_nulls()
    return years.group_by("source", maintain_order=True).agg(
        *_SIZES, first_year=pl.col("year").min(), last_year=pl.col("year").max()
    )


def _regions(corpus: StoredCorpus) -> pl.DataFrame:
    rows = [
        (name, region["count"], ", ".join(region["attributes"]))
        for name, region in corpus.facts.get("regions", {}).items()
    ]
    schema = {"name": pl.String, "regions": pl.Int64, "attributes": pl.String}
    return pl.DataFrame(rows, schema, orient="row")


def _note_dates(context: Context, dates: pl.DataFrame) -> None:
    sources = [
        f"{source} ({counted(documents, 'document')})"
        for source, documents in dates["source", "documents"].rows()
    ]
    if sources and dates["source"].to_list() != [_UNRECORDED]:
        context.note(f"Years taken from {'; '.join(sources)}.")


def _note_design(context: Context, unit: str, held: str, corpus: str) -> None:
    holding = f"hold {held} constant" if held != "none" else "hold no field constant"
    context.note(
        f"Tests take each {unit} as one unit, and {holding}. "
        f"To change that, use `workbench corpus design {corpus}`."
    )


def _note_report(context: Context, report: pl.DataFrame, corpus: str) -> None:
    for problem, heading in _HEADINGS.items():
        rows = report.filter(pl.col("problem") == str(problem))
        named = [
            f"{name} ({detail})" if detail and problem != Problem.NO_ROW else name
            for _, name, detail in rows.head(_NAMED_IN_NOTES).rows()
        ]
        if not named:
            continue
        note = f"{heading} ({rows.height:,}): {', '.join(named)}."
        if rows.height > len(named):
            note += f".. See `workbench corpus show {corpus} --table report`."
        if problem in _REMEDIES:
            note += " " + _REMEDIES[problem].format(corpus=corpus)
        if problem == Problem.LEFT_OUT and NOTES in rows["name"]:
            note += " To keep the notes, import with --footnotes keep."
        context.note(note)


def _note_shifts(context: Context, fields: list[pl.DataFrame], corpus: str) -> None:
    """Name the fields in which a value's share differs by over a half between two periods."""
    shifting = []
    for values in fields:
        dated = values.drop_nulls("period")
        lowest = pl.when(pl.len() == dated["period"].n_unique()).then(pl.col("share").min())
        spread = dated.group_by("value").agg(spread=pl.col("share").max() - lowest.otherwise(0))
        if (spread["spread"] > 0.5).any() and values["documents"].sum() > 2 * spread.height:
            shifting.append(values["field"][0])
    shifting = [name for name in shifting if name not in _TIME_FIELDS]
    if shifting:
        context.note(
            f"The mix of {', '.join(shifting)} differs much between periods, which can look like "
            f"language change. See `workbench corpus show {corpus} --table fields`."
        )


def _bars(periods: list[int], rows: pl.DataFrame, height: str, label: str = "") -> Layer:
    heights = dict(rows["period", height].rows())
    return Layer(kind="bars", x=[*periods], y=[heights.get(x, 0) for x in periods], label=label)


def _figures(
    name: str, by_period: pl.DataFrame, spelling: pl.DataFrame, fields: list[pl.DataFrame]
) -> list[Figure]:
    if not (periods := by_period["period"].drop_nulls().to_list()):
        return []
    panels = [Panel(layers=[_bars(periods, by_period, "tokens")], title="size", y_label="tokens")]
    if _is_old(spelling):
        dated = spelling.drop_nulls("period")
        layers = [
            Layer(kind="line", x=periods, y=dated[share].to_list(), label=share)
            for share in _SPELLING_SHARES
            if not dated[share].has_nulls()
        ]
        panels.append(Panel(layers=layers, title="spelling", y_label="share of tokens"))
    for values in fields[: _PANELS - len(panels)]:
        parts = values.drop_nulls("period").partition_by("value")
        layers = [_bars(periods, part, "share", part["value"][0] or "(none)") for part in parts]
        panels.append(Panel(layers=layers, title=values["field"][0], y_label="share of tokens"))
    for panel in panels:
        panel.x_label, panel.from_zero, panel.own_legend = PERIOD, True, True
    return [
        Figure(name="overview", title=f"The corpus {name}, by period", panels=panels, columns=1)
    ]

"""What `meaning-change` says of its result."""

from typing import TYPE_CHECKING

import polars as pl

from workbench.analyses.semantics.change.company import GAINED, LOST
from workbench.core.finding import Finding
from workbench.core.phrases import TOO_LITTLE, first_words, number, p_value, quoted
from workbench.core.result import Result
from workbench.core.wording import counted

if TYPE_CHECKING:
    from workbench.analyses.semantics.change.meaning_change import MeaningChange

CONTROL_CONDITION = (
    "Dubossarsky, H., Weinshall, D. & Grossman, E. (2017). Outta control: laws of semantic change "
    "and inherent biases in word representation models. Proceedings of EMNLP 2017, 1136-1145."
)
_COLUMNS = {
    "change": ["word", "change", "significant", LOST, GAINED],
    "contexts": ["context", "direction", "early", "late", "early_per_100", "late_per_100"],
    "lines": ["use", "year", "before", "text", "after"],
}


def change_finding(result: Result, options: "MeaningChange") -> Finding:
    facts = result.facts
    between = f"between {facts['early']} and {facts['late']}"
    if "contexts" in result.names:
        claim, detail = _of_one_word(result, between)
        telling = [name for name in ("neighbours", "contexts") if len(result[name])]
        first = telling[0] if telling and result.table["significant"][0] else "path"
        return Finding(claim, detail, first, _COLUMNS)
    tested = result.table.drop_nulls("significant")
    caveats = []
    if unmeasured := result.table["change"].null_count():
        caveats.append(f"{counted(unmeasured, 'word')} with too few uses")
    if tested.is_empty():
        lack = "the periods have too few units for a test"
        if not result.table["change"].count():
            lack = "no word has enough early and late uses to compare"
        return Finding(f"{TOO_LITTLE}: {lack}.", columns=_COLUMNS)
    changed = tested.filter(pl.col("significant"))
    words = counted(tested.height, "word")
    if changed.is_empty():
        claim = f"No change of use beyond chance was found in any of {words} {between}."
        return Finding(claim, columns=_COLUMNS, caveats=caveats)
    claim = (
        f"The use of {changed.height:,} of {words} changed {between}, at a false discovery rate "
        "of 5%."
    )
    verb = "is" if changed.height == 1 else "are"
    detail = f"The most changed {verb} {first_words(changed['word'], 5)}."
    return Finding(claim, detail, columns=_COLUMNS, caveats=caveats)


def _of_one_word(result: Result, between: str) -> tuple[str, str]:
    row = result.table.row(0, named=True)
    word = quoted(row["word"])
    if row["change"] is None:
        uses = f"{row['early']:,} early and {counted(row['late'], 'late use')}"
        return f"{TOO_LITTLE}: {word} has {uses}, in too few units that can be compared.", ""
    if row["significant"] is None:
        return f"{TOO_LITTLE} of {word}: the periods have too few units for a test.", ""
    numbers = (
        f"distance {number(row['distance'])}, against {number(row['baseline'])} by chance; "
        f"{p_value(row['p_value'])}"
    )
    if not row["significant"]:
        return f"No clear change was found in the use of {word} {between} ({numbers}).", ""
    return f"The use of {word} changed {between} ({numbers}).", _how(result)


def _how(result: Result) -> str:
    """By its neighbours or, if those stayed the same, by its contexts."""
    for table, phrases in (
        ("neighbours", {LOST: "moved away from", GAINED: "came closer to"}),
        ("contexts", {LOST: "lost the contexts", GAINED: "gained the contexts"}),
    ):
        words = {key: first_words(result[table].filter(direction=key)[:, 0]) for key in phrases}
        if clauses := [f"{phrases[key]} {words[key]}" for key in phrases if words[key]]:
            return f"It {', and '.join(clauses)}."
    return ""

"""What `usages` says of its result."""

from typing import TYPE_CHECKING

import polars as pl

from workbench.core.finding import Finding
from workbench.core.phrases import TOO_LITTLE, listing, p_value, percent, quoted
from workbench.core.result import Result
from workbench.core.wording import counted

if TYPE_CHECKING:
    from workbench.analyses.semantics.usages import Usages

_LEVEL = 0.05
_WEAK_SILHOUETTE = 0.25  # below it, clusters are usually taken to show no real structure
_FEWEST_LINES_A_CLUSTER = 5
_NAMED_CLUSTERS = 4
_LINE = ["before", "text", "after"]
_COLUMNS = {
    "usages": ["label", "cluster", "year", *_LINE],
    "clusters": ["cluster", "lines", "share", "over_time", "typical_words"],
    "labels": ["label", "lines", "over_time", "typical_words"],
    "central": ["cluster", "label", "year", *_LINE],
    "nearest": ["label", "similarity", *_LINE],
    "regression": ["label", "term", "estimate", "p_value"],
}


def usages_finding(result: Result, options: "Usages") -> Finding:
    is_clustered = "clusters" in result.names
    first = "clusters" if is_clustered else "labels"
    if options.nearest:
        first = "nearest"
    if "predicted" not in result.table:
        return Finding(_of_clusters(result), table=first, columns=_COLUMNS)
    detail = _of_clusters(result) if is_clustered else ""
    return Finding(_of_labels(result), detail, first, _COLUMNS)


def _of_clusters(result: Result) -> str:
    clusters, lines = result["clusters"], counted(len(result), "line")
    if clusters.height < 2:
        return f"{TOO_LITTLE}: the {lines} all have the same context."
    if len(result) < _FEWEST_LINES_A_CLUSTER * clusters.height:
        return f"{TOO_LITTLE}: {lines} are too few for {clusters.height} clusters."
    silhouette = result.facts["silhouette"]
    kind = "overlapping clusters" if silhouette < _WEAK_SILHOUETTE else "clusters"
    claim = f"The {lines} were divided into {clusters.height} {kind} (silhouette {silhouette:.2f})"
    first_words = dict(result["words"].unique("cluster", keep="first")["cluster", "word"].rows())
    marks = [
        f"{quoted(first_words[cluster])} ({percent(share)})"
        for cluster, share in clusters["cluster", "share"].rows()
        if cluster in first_words
    ]
    return f"{claim}, marked by {listing(marks, _NAMED_CLUSTERS)}." if marks else f"{claim}."


def _of_labels(result: Result) -> str:
    names = result.table["label"].drop_nulls().unique().sort()
    labels = listing(map(quoted, names)) if len(names) <= 3 else f"the {len(names)} labels"
    if result["separation"].is_empty():
        return f"{TOO_LITTLE}: a comparison needs two labels, with two or more lines each."
    if result.facts["saved_clusters"]:
        return (
            f"The map shows {labels} from the column cluster. Clusters are made from the contexts, "
            "so a difference between their contexts is no evidence of senses."
        )
    row = result["separation"].row(0, named=True)
    tested = result["regression"].filter(pl.col("term") != "intercept")["p_value"].drop_nulls()
    numbers = (
        f"{percent(row['cross_validated'])} of {counted(row['lines'], 'line')} are classified "
        f"correctly in cross-validation, against {percent(row['baseline'])} by guessing"
    )
    if tested.is_empty():
        return f"{TOO_LITTLE} whether contexts separate {labels}: {numbers}, but there is no test."
    corrected = min(tested.sort()[0] * len(tested), 1.0)  # Bonferroni, over the map's dimensions
    if corrected < _LEVEL and row["balanced"] > 1 / len(names):
        return f"The contexts of {labels} differ ({p_value(corrected)}): {numbers}."
    return f"No clear difference was found between the contexts of {labels}: {numbers}."

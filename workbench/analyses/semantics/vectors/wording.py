"""What the `vectors` analyses say of their results."""

from workbench.core.finding import Finding
from workbench.core.phrases import TOO_LITTLE, first_words, number, quoted
from workbench.core.result import Result
from workbench.core.step import Step
from workbench.core.wording import counted

_FEWEST_RATED_PAIRS = 5


def build_finding(result: Result, options: Step) -> Finding:
    row = result.table.row(0, named=True)
    return Finding(
        f"The model {row['model']} has vectors of {counted(row['dimensions'], 'dimension')} for "
        f"{counted(row['words'], 'word')}, from {counted(row['tokens'], 'token')} of "
        f"{row['corpus']}."
    )


def neighbours_finding(result: Result, options: Step) -> Finding:
    table, word = result.table, quoted(result.facts["word"])
    if table.is_empty():
        return Finding(f"No neighbour of {word} meets the conditions.")
    return Finding(
        f"Closest to {word}: {first_words(table['word'])}.",
        f"The highest cosine similarity is {table['similarity'][0]:.2f}.",
    )


def contexts_finding(result: Result, options: Step) -> Finding:
    table, word = result.table, quoted(result.facts["word"])
    if table.is_empty():
        return Finding(f"No context of {word} meets the conditions.")
    first = table.row(0, named=True)
    return Finding(
        f"Most strongly associated with {word}: {first_words(table['context'])}.",
        f"{quoted(first['context'])} occurs with it {counted(first['count'], 'time')} (weight "
        f"{number(first['weight'])}).",
    )


def similarity_finding(result: Result, options: Step) -> Finding:
    known = result.table.drop_nulls("similarity").sort("similarity", maintain_order=True)
    columns = {"pairs": ["word1", "word2", "similarity", "rating"]}
    caveats = []
    if missing := len(result) - known.height:
        caveats.append(f"left out: {counted(missing, 'pair')} without vectors")
    if known.is_empty():
        return Finding(f"{TOO_LITTLE}: no pair has vectors for both its words.", columns=columns)
    if "agreement" in result.names:
        rho, pairs = result["agreement"].row(0)
        claim = f"{TOO_LITTLE}: too few pairs differ in both similarity and rating."
        if rho is not None and pairs >= _FEWEST_RATED_PAIRS:
            claim = (
                f"Similarities and ratings have a Spearman's rho of {rho:.2f} in {pairs:,} pairs."
            )
        return Finding(claim, columns=columns, caveats=caveats)
    most = known.row(-1, named=True)
    pair, similarity = f"{quoted(most['word1'])} and {quoted(most['word2'])}", most["similarity"]
    claim = f"Of {known.height:,} pairs, {pair} are the most similar (cosine {similarity:.2f})."
    if known.height == 1:
        claim = f"{pair} have a cosine similarity of {similarity:.2f}."
    return Finding(claim, columns=columns, caveats=caveats)

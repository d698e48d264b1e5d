"""The methods of `wordlist`."""

from workbench.analyses.ngrams.options import NgramOptions
from workbench.analyses.ngrams.wordlist import Wordlist
from workbench.core.result import Result
from workbench.engine import papers
from workbench.sessions.methods.text import MethodsText, counted_items, noted


def describe(methods: MethodsText, options: Wordlist, result: Result) -> None:
    describe_features(methods, options, "lemma", result)
    methods.say("Frequencies are given per million tokens, punctuation included.")


def describe_features(
    methods: MethodsText, options: NgramOptions, usual: str, result: Result
) -> None:
    """`usual` is the attribute that is counted by default, in a corpus that has it."""
    chosen = options.attribute or noted(result, r".* the n-grams are of (\w+)\.")
    items = counted_items(chosen or (None if usual == "lemma" else usual))
    if options.n > 1:
        items = f"sequences of {options.n} {items} within a sentence"
    case = ", regardless of letter case" if options.ignore_case else ""
    methods.say(f"The features counted were {items}{case}.")
    if options.filter == "paper":
        methods.say(
            f"As in {methods.cite(papers.TYPICALITY)}, those with punctuation, symbols, foreign "
            "words or nouns of one or two characters were left out."
        )

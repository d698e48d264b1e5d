"""The methods of `frames`."""

from workbench.analyses.verbs.frames import Frames
from workbench.analyses.verbs.verb_lemmas import FrameOptions
from workbench.core.result import Result
from workbench.engine import papers
from workbench.sessions.methods.text import MethodsText


def describe(methods: MethodsText, options: Frames, result: Result) -> None:
    describe_frames(methods, options)


def describe_frames(methods: MethodsText, options: FrameOptions) -> None:
    """For every analysis that counts the frames of verbs."""
    rules = "by the rules" if options.rules == "paper" else "by rules adapted from those"
    methods.say(
        "From its dependency parse, each verb token was classified as active (with an object), "
        f"passive or intransitive, {rules} of {methods.cite(papers.EMERGING_TRANSITIVES)}."
    )
    if options.rules != "paper":
        frame = options.bare_participles
        treated = "left out" if frame == "ignored" else f"counted as {frame}"
        methods.say(f"Past participles with no auxiliary, subject or object were {treated}.")
    if options.min_verb_share:
        methods.say(
            f"Lemmas were left out if less than {100 * options.min_verb_share:g}% of their tokens "
            "are verbs."
        )
    if options.exclude or options.include or options.correct:
        methods.say("The list of lemmas was corrected as given in the appendix.")

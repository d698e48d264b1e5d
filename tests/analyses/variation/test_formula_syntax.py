import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench import WorkbenchError
from workbench.analyses.variation.formula.syntax import parse_formula, term_name


@pytest.mark.parametrize(
    ("text", "terms"),
    [  # as R's terms() lists them, after 1 for the intercept
        ("a * b + c", "1 a b c a:b"),
        ("a * b * c - a:b:c", "1 a b c a:b a:c b:c"),
        ("(a + b + c)^2", "1 a b c a:b a:c b:c"),
        ("a + b + b:a", "1 a b a:b"),
        ("a / b", "1 a a:b"),
        ("(a + b) / c", "1 a b a:b:c"),
        ("a * (b + c)", "1 a b c a:b a:c"),
        ("0 + a", "a"),
        ("-1 + a", "a"),
        ("a - 1", "a"),
        ("a + a", "1 a"),
        ("a:a", "1 a"),
        ("1", "1"),
        ("a\n  + splines::ns(b,df=3)", "1 a ns(b,df=3)"),
        ("verb.lemma + `my field` + größe", "1 verb.lemma myfield größe"),
    ],
)
def test_terms_are_those_of_r(text, terms):
    found = parse_formula(f"y ~ {text}").fixed
    assert [term_name(term).replace(" ", "") for term in found] == terms.split()


def test_random_terms():
    formula = parse_formula("y ~ a + (1 | g/h) + (a * b | v) + (1 || w)")
    assert list(map(str, formula.random)) == [
        "(1 | g)",
        "(1 | g:h)",
        "(1 + a + b + a:b | v)",
        "(1 | w)",
    ]
    assert formula.columns() == ["y", "a", "b", "g", "h", "v", "w"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("year + genre", "the outcome, ~ and the predictors"),
        ("y ~ a +", "ends where a name"),
        ("y ~ a b", "column 7: expected an operator"),
        ("y ~ (a + b", r"where '\)' should follow"),
        ("y ~ a + 1 | g", "in parentheses"),
        ("y ~ a * (1 | g)", "in parentheses"),
        ("y ~ a + (a || g)", r"Write \(1 \+ a \| g\)"),
        ("y ~ a + (1 | g) + (0 + a | g)", r"Write \(1 \+ a \| g\)"),
        ("y ~ a + (1 | g) + (a | g)", "two random terms for g"),
        ("y ~ a + (1 | 1)", "must follow the bar"),
        ("y ~ a + a^2", "For a square"),
        ("y ~ a + 2", "no term"),
        ("y ~ .", "expected a name"),
        ("y ~ 0", "no fixed term"),
        ("y ~ log(y)", "is the outcome"),
        ("y ~ __import__('os').system('x')", "column 21"),
        ("y ~ " + "(" * 900 + "a" + ")" * 900, "up to 100 operators"),
        ("y ~ " + "+".join("a" * 900), "up to 100 operators"),
        ("y ~ " + "*".join("abcdefghijklmnopqrstuvwx"), "more than 150 terms"),
        ("y ~ " + "a" * 3000, "up to 2,000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named(text, message):
    with pytest.raises(WorkbenchError, match=message):
        parse_formula(text)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"ab01()+-*:/^|~,=", "||", "log(", "`c d`", "'x'"]), max_size=9))
def test_any_text_is_read_or_refused(pieces):
    try:
        formula = parse_formula("y ~ " + " ".join(pieces))
    except WorkbenchError:
        return
    for node in formula.predictors:
        assert parse_formula(f"y ~ {node.written}").predictors == [node]

"""Numbers and lists as findings write them, so that all findings read alike."""

import math
from collections.abc import Iterable

TOO_LITTLE = "There is too little to tell"  # where no result could have passed the test
_DIGITS = 3
_SMALLEST_P = 0.001


def number(value: float) -> str:
    """A count in full, and any other number to three significant digits: 3,660 or 0.0412."""
    if isinstance(value, int):
        return f"{value:,}"
    if math.isinf(value):
        return "infinity" if value > 0 else "-infinity"
    if math.isnan(value):
        return "unknown"
    rounded = float(f"{value:.{_DIGITS}g}")
    if rounded == 0:
        return "0"
    decimals = max(_DIGITS - 1 - math.floor(math.log10(abs(rounded))), 0)
    return f"{rounded:,.{decimals}f}"


def percent(share: float) -> str:
    """42%, or 0.42%. Only all is 100%, and only none is 0%."""
    if 0.995 <= share < 1 - 1e-12:
        return "over 99%"
    if share == 0 or abs(share) >= 0.1:
        return f"{share:.0%}"
    return f"{number(float(f'{share * 100:.2g}')).rstrip('0').rstrip('.')}%"


def with_interval(
    value: float,
    low: float | None,
    high: float | None,
    *,
    unit: str = "",
    named: bool = True,
    share: bool = False,
) -> str:
    """3,660 per million (95% CI 3,100 to 4,300). A sentence's later intervals are not `named`."""
    write = percent if share else number
    text = f"{write(value)} {unit}".strip()
    if low is None or high is None or math.isnan(low) or math.isnan(high):
        return text
    name = "95% CI " if named else ""
    return f"{text} ({name}{write(low)} to {write(high)})"


def p_value(p: float, name: str = "p") -> str:
    """p = 0.031, or p < 0.001."""
    if p < _SMALLEST_P:
        return f"{name} < {_SMALLEST_P}"
    return f"{name} = {p:.3f}" if p < 0.1 else f"{name} = {p:.2f}"


def years(first: int, last: int | None = None) -> str:
    """1790-1799, or one year."""
    if last is None or last == first:
        return str(first)
    return f"{first} to {last}" if first < 0 else f"{first}-{last}"


def listing(items: Iterable[object], most: int = 5) -> str:
    """a, b and c. A long list ends with "and 12 more"."""
    texts = list(map(str, items))
    if len(texts) > most:
        texts[most:] = [f"{len(texts) - most:,} more"]
    if len(texts) < 2:
        return "".join(texts)
    return f"{', '.join(texts[:-1])} and {texts[-1]}"


def quoted(word: object) -> str:
    """A word of the corpus, set apart from the sentence that is about it."""
    text = " ".join(str(word).split())
    return f"‘{text[:39]}…’" if len(text) > 40 else f"‘{text}’"


def first_words(words: Iterable[object], most: int = 3) -> str:
    """The first few different words, quoted: ‘a’, ‘b’ and ‘c’."""
    chosen: dict[str, None] = {}
    for word in words:
        chosen[quoted(word)] = None
        if len(chosen) == most:
            break
    return listing(chosen, most)


def led_by(words: Iterable[object], count: int) -> str:
    """The end of a sentence about `count` words: it names them all, or the first three."""
    return f"{', led by' if count > 3 else ':'} {first_words(words)}"


def agreeing(count: int, singular: str, plural: str) -> str:
    """The number, and the words that agree with it: 1 word rises, 12 words rise."""
    return f"1 {singular}" if count == 1 else f"{count:,} {plural}"

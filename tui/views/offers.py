"""Completions on one line, which Tab takes in turn."""

from dataclasses import dataclass, field

from rich.text import Text

from workbench.output.text import printable


@dataclass
class Offers:
    typed: int = 0  # how many characters before the cursor a choice replaces
    choices: list[str] = field(default_factory=list)
    taken: int = -1

    def take(self) -> tuple[int, str]:
        """The next choice, and how many characters it replaces."""
        replaced = self.typed if self.taken < 0 else len(self.choices[self.taken])
        self.taken = (self.taken + 1) % len(self.choices)
        return replaced, self.choices[self.taken]

    def line(self) -> Text:
        line = Text("tab:" * bool(self.choices), no_wrap=True, overflow="ellipsis")
        for number, choice in enumerate(self.choices):
            line.append("  ").append(
                printable(choice).rstrip('="') or choice, "reverse" * (number == self.taken)
            )
        return line

"""What the user has said about the files, and what the readers have to report."""

from dataclasses import dataclass, field

from workbench.formats.inputs import BLOCK_BYTES, Input

PREVIEW_BYTES = 1 << 18


@dataclass
class Reading:
    format: str | None = None
    columns: list[str] | None = None
    encoding: str = "utf-8"
    document_element: str | None = None
    text_column: str | None = None
    preview: bool = False  # only the start is wanted
    notes: list[str] = field(default_factory=list)
    passed_over: list[tuple[str, str]] = field(default_factory=list)  # a file, and why

    @property
    def block_bytes(self) -> int:
        return PREVIEW_BYTES if self.preview else BLOCK_BYTES

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def pass_over(self, file: Input, reason: str) -> None:
        self.passed_over.append((file.name, reason))

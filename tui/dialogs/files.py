"""Picking a file or a folder."""

import os
import stat
from pathlib import Path

from workbench.core.files import user_path
from workbench.core.wording import counted

from .picker import Choice, ListDialog
from .prompt import PATH_ERRORS

_THIS, _UP = f".{os.sep}", f"..{os.sep}"


class FilePicker(ListDialog[str]):
    """Lists a folder. A path can be typed or pasted too. The dialog returns the chosen path."""

    KEYS = "↑↓ move · enter chooses a line · esc cancels"

    def __init__(self, heading: str, start: Path, *, folders: bool = False) -> None:
        """With `folders`, a whole folder can be the answer."""
        self._question, self._folder, self._takes_folders = heading, start, folders
        super().__init__(heading, self._entries())
        self.line.placeholder = "Type to narrow the list, or paste a path"

    @property
    def first(self) -> str | None:
        self.heading.say(f"{self._question}: {self._folder}")
        return _THIS

    def _entries(self) -> list[Choice]:
        try:
            with os.scandir(self._folder) as found:
                listed = [(not each.is_dir(), each.name) for each in found if each.name[0] != "."]
        except OSError as error:
            return [(_UP, f"go up: this folder cannot be read ({error.strerror})")]
        listed.sort(key=lambda each: (each[0], each[1].lower()))
        entries = [(name, "") if is_file else (name + os.sep, "") for is_file, name in listed]
        files = sum(is_file for is_file, _ in listed)
        holds = f"{counted(files, 'file')}, {counted(len(listed) - files, 'folder')}"
        whole = [(_THIS, f"take this whole folder ({holds})")] if self._takes_folders else []
        return [*whole, (_UP, "go up"), *entries]

    def entered(self) -> None:
        typed = self.line.value.strip().strip("\"'")  # a file manager copies a path in quotes
        if self.highlighted is None and typed:
            self.chosen(typed)
        else:
            super().entered()

    def chosen(self, name: str) -> None:
        try:
            path = Path(os.path.normpath(self._folder / user_path(name)))
            is_folder = stat.S_ISDIR(path.stat().st_mode)
        except PATH_ERRORS:
            self.about.say(f"There is no file or folder {name} that can be read.")
            return
        if name == _THIS or not is_folder:
            self.dismiss(str(path))
        else:
            self._folder = path
            self.offer(self._entries(), self.first)

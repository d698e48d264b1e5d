"""Driving the app by keyboard, and reading its screen."""

import asyncio
import os
import time
from contextlib import asynccontextmanager
from difflib import unified_diff
from functools import wraps
from pathlib import Path

from textual.events import Paste

from workbench.tui.app import WorkbenchApp

SNAPSHOTS = Path(__file__).parent / "snapshots"
# Seconds. An event loop can swallow the exception by which pytest ends a test that hangs.
PATIENCE = 240
# A pause that is shorter than a tick of the clock is none. Windows' clock ticks every 16 ms.
TICK = max(0.01, 2 * time.get_clock_info("monotonic").resolution)


def driven(test):
    @wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(asyncio.wait_for(test(*arguments, **fixtures), 2 * PATIENCE))

    return run


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def settle(self):
        quiet, deadline = 0, time.monotonic() + PATIENCE
        while quiet < 2:
            assert time.monotonic() < deadline, f"jobs do not end: {self.app.state.jobs.running}"
            await self.pilot.pause(TICK)
            # On a busy machine, a key may still be on its way up through the widgets.
            nodes = [self.app, *self.app.screen.walk_children(with_self=True)]
            is_busy = self.app.state.jobs.running or any(node.message_queue_size for node in nodes)
            quiet = 0 if is_busy else quiet + 1

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def type(self, text, *keys):
        """Into the focused field, as a paste, which is quicker than a key at a time."""
        self.app.post_message(Paste(text))
        await self.settle()
        await self.press(*keys)

    async def search(self, query):
        await self.press("f3")
        if self.app.focused is not self.app.query_one("QueryLine"):
            await self.press("slash")
        await self.press("ctrl+e", "ctrl+u")
        await self.type(query, "enter")

    async def analyse(self, name, **values):
        """Pick an analysis, go through its form with the arrow keys, and run it."""
        await self.press("a")
        await self.type(name, "enter")
        await self.fill(**values)

    async def fill(self, **values):
        form = self.app.screen
        assert hasattr(form, "fields"), self.screen
        for name, value in values.items():
            for text in value if isinstance(value, list) else [value]:
                await self._reach(form, name)
                if text is True:
                    await self.press("space")
                else:
                    await self.press("ctrl+e", "ctrl+u")
                    await self.type(text)
        await self.press("enter")

    async def _reach(self, form, name):
        for _ in range(100):
            if self.app.focused in form.fields[name].query("Input, Checkbox")[-1:]:
                return
            if type(self.app.focused).__name__ == "CollapsibleTitle" and self.app.focused.collapsed:
                await self.press("enter")
            await self.pilot.press("down")
        raise AssertionError(f"no key leads to {name}")

    @property
    def screen(self):
        for activity in self.app.screen.query("Activity"):
            activity.tick()
        update = self.app.screen._compositor.render_strips()
        return "\n".join(strip.text.rstrip() for strip in update) + "\n"

    @property
    def result(self):
        assert hasattr(self.app.screen, "result"), self.screen
        return self.app.screen.result

    async def snapshot(self, name):
        """UPDATE_SNAPSHOTS=1 rewrites the files, whose changes are then reviewed by eye."""
        self.app.clear_notifications()  # they come and go by the clock
        await self.pilot.pause(0.25)
        file = SNAPSHOTS / f"{name}-{self.app.size.width}x{self.app.size.height}.txt"
        if os.environ.get("UPDATE_SNAPSHOTS"):
            file.write_text(self.screen, encoding="utf-8")
        expected = file.read_text(encoding="utf-8")
        for _ in range(40):  # a busy machine may not have drawn all of it yet
            if self.screen != expected:
                await self.pilot.pause(0.25)
        assert self.screen == expected, "\n".join(
            unified_diff(expected.split("\n"), self.screen.split("\n"))
        )


@asynccontextmanager
async def using(workspace, size=(80, 24)):
    async with WorkbenchApp(workspace).run_test(size=size, notifications=True) as pilot:
        user = User(pilot)
        await user.settle()
        yield user
    log = workspace.folder.path / "errors.log"
    assert not log.exists(), log.read_text("utf-8")

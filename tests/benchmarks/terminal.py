"""The TUI in a pseudo-terminal, timed from a key to the text that it brings."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time

from tests.benchmarks.harness import WORKBENCH

ESCAPES = re.compile(r"\x1b\[[0-9;?<>]*[ -/]*[@-~]")
KEYS = {"down": "\x1b[B", "pagedown": "\x1b[6~", "f4": "\x1bOS", "f3": "\x1bOR", "escape": "\x1b"}


class Terminal:
    def __init__(self, *arguments):
        self._screen, child = pty.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 160, 0, 0))
        self._began = time.perf_counter()
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], child)
        environment = os.environ | {"TERM": "xterm-256color"}
        self._process = subprocess.Popen(
            [*WORKBENCH, *map(str, arguments)], env=environment, **streams
        )
        os.close(child)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        os.write(self._screen, b"\x11")  # ctrl+q
        while self._process.poll() is None:
            self.rest(0.1)
        os.close(self._screen)

    def _read(self, seconds):
        try:
            return (
                os.read(self._screen, 1 << 16)
                if select.select([self._screen], [], [], seconds)[0]
                else b""
            )
        except OSError:  # the app has ended
            return b""

    def rest(self, seconds):
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            self._read(0.02)

    def send(self, keys):
        self._began = time.perf_counter()
        os.write(self._screen, KEYS.get(keys, keys).encode())
        return self

    def until(self, pattern, patience=60):
        """The seconds from the last key, or from the start, until that text is drawn."""
        drawn = b""
        while not re.search(pattern, ESCAPES.sub("", drawn.decode(errors="replace"))):
            drawn += self._read(0.5)
            if time.perf_counter() - self._began > patience:
                raise TimeoutError(pattern)
        return time.perf_counter() - self._began

"""The `workbench` command. It imports little until it knows what is asked."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from workbench.core.errors import Cancelled, QueryError, WorkbenchError

from .arguments import parse_arguments


@contextmanager
def _importing() -> Iterator[None]:
    """Modules make many objects and no garbage. Looking for it would take a tenth of start-up."""
    is_first = "numpy" not in sys.modules
    gc.disable()
    try:
        yield
    finally:
        if is_first:
            gc.freeze()
        gc.set_threshold(50_000, 20, 100)
        gc.enable()


def main(argv: Sequence[str] | None = None) -> int:
    atexit.register(gc.freeze)  # the last garbage collection is slow, and the objects end anyway
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # or it looks through all packages
    query = None
    try:
        with _importing():
            request = parse_arguments(sys.argv[1:] if argv is None else list(argv))
            from .running import carry_out
        # With --against there are two queries, and an error does not say which it is in.
        query = None if request.values.get("against") else request.values.get("query")
        return carry_out(request)
    except (KeyboardInterrupt, Cancelled):
        print("Cancelled.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (WorkbenchError, OSError, MemoryError) as error:
        _print_error(error, query)
        return 1


def program() -> int:
    """`main` as a whole process, which ends without taking its libraries apart: that takes 0.02 s.

    Python first waits for its threads, and calls the exit functions that were registered later.
    """
    status: int | None = None

    def end() -> None:
        if status is not None:
            with suppress(OSError, ValueError):  # Python itself reports a stream that fails
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(status)

    atexit.register(end)
    status = main()
    return status


def _print_error(error: Exception, query: str | None) -> None:
    """On a terminal, a fault in the query is shown with a mark under its place."""
    from workbench.output.text import printable

    lines = str(error).splitlines()
    if isinstance(error, MemoryError):
        lines = ["Out of memory. Narrow the query, or use --where."]
    if isinstance(error, QueryError) and query and sys.stderr.isatty():
        start = max(error.column - 41, 0)
        lines = [query[start : start + 78], "^".rjust(error.column - start), *lines]
    print("\n".join(map(printable, lines)), file=sys.stderr)

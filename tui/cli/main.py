"""The `workbench` command. It imports little until it knows what is asked."""

import gc
import os
import sys
from collections.abc import Sequence

from workbench.core.errors import Cancelled, QueryError, WorkbenchError

from .arguments import parse_arguments


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(50_000, 20, 100)  # else a tenth of starting up goes to collecting nothing
    query = None
    try:
        request = parse_arguments(sys.argv[1:] if argv is None else list(argv))
        query = None if request.values.get("against") else request.values.get("query")
        from .running import carry_out

        return carry_out(request)
    except (KeyboardInterrupt, Cancelled):
        print("Cancelled.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (WorkbenchError, OSError, MemoryError) as error:
        from workbench.output.text import printable

        message = (
            "Out of memory. Narrow the query, or use --where."
            if isinstance(error, MemoryError)
            else str(error)
        )
        if isinstance(error, QueryError) and query and sys.stderr.isatty():
            start = max(error.column - 41, 0)
            message = (
                f"{printable(query[start : start + 78])}\n{'^':>{error.column - start}}\n{message}"
            )
        print("\n".join(map(printable, message.splitlines())), file=sys.stderr)
        return 1

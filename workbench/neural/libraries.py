"""The libraries of the extra `neural`: whether they are there, and keeping them quiet."""

import logging
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec

from workbench.core.errors import WorkbenchError

_MODULES = ("torch", "transformers", "sentence_transformers", "onnxruntime", "onnxscript")
_loading = threading.RLock()  # the settings below are global

# ONNX Runtime reports its use to Microsoft, unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def require_extra() -> None:
    if not all(map(find_spec, _MODULES)):
        raise WorkbenchError(
            "Language models need the extra `neural`. In workbench's source folder, run: "
            'pip install ".[neural]"'
        )


@contextmanager
def loading(failure: str) -> Iterator[None]:
    """Around the libraries' work on a model: nothing is printed, and a failure is one line."""
    transformers = import_module("transformers.utils.logging")
    with _loading, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        level, bars = logging.root.manager.disable, transformers.is_progress_bar_enabled()
        handlers, threshold = list(logging.root.handlers), logging.root.level
        logging.disable(logging.CRITICAL)
        transformers.disable_progress_bar()
        try:
            yield
        except WorkbenchError:
            raise
        except Exception as error:  # a damaged or unusual model can fail in any way
            reason = str(error).strip().partition("\n")[0][:200] or type(error).__name__
            raise WorkbenchError(f"{failure} ({reason})") from None
        finally:
            logging.disable(level)
            # Importing ONNX Runtime's quantizer turns on everybody's log.
            logging.root.handlers[:] = handlers
            logging.root.setLevel(threshold)
            if bars:
                transformers.enable_progress_bar()

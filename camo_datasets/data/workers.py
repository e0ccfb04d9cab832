"""Keeps a worker process from outliving the process that started it."""

import os
import threading
import time

_SECONDS_BETWEEN_CHECKS = 0.25


def end_with_parent(parent: int) -> None:
    """This is a worker's initializer. A parent that is killed can't stop its workers, which would then wait for ever.

    Args:
        parent: The id of the process that starts the worker.
    """

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_SECONDS_BETWEEN_CHECKS)
        os._exit(1)

    if os.name == "posix":  # On Windows, an orphan's parent doesn't change.
        threading.Thread(target=watch, daemon=True).start()

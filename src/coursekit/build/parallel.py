"""Run one stage of a build on every core."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextvars import copy_context

from coursekit.console import track_progress

MAX_WORKER_COUNT = 8


def map_parallel[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], cancelled: threading.Event
) -> list[Result]:
    """Apply `function` to `items` in threads. The first exception, or Ctrl+C, sets `cancelled`."""
    worker_count = min(os.cpu_count() or 1, MAX_WORKER_COUNT)
    with track_progress(len(items)) as progress, ThreadPoolExecutor(worker_count) as pool:
        futures = [pool.submit(copy_context().run, function, item) for item in items]
        for future in futures:
            future.add_done_callback(lambda _: progress.advance())
        try:
            completed = wait(futures, return_when=FIRST_EXCEPTION).done
            for future in (future for future in futures if future in completed):
                future.result()
        except BaseException:
            cancelled.set()
            pool.shutdown(cancel_futures=True)
            raise
    return [future.result() for future in futures]

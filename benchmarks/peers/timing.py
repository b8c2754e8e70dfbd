import time
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def print_duration() -> Iterator[None]:
    """Print the elapsed and the processor seconds of the block on one line."""
    start_time, start_cpu_time = time.perf_counter(), time.process_time()
    yield
    print(time.perf_counter() - start_time, time.process_time() - start_cpu_time)

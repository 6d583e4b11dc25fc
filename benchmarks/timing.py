"""Measures calls against each other on a noisy machine."""

import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import fastcombine as fc

# BLAS's and OpenMP's threads spin for a while after a call, and would slow the next one.
SETTLE_SECONDS = 0.12


def best_time(call, budget=0.25, slow=2.0):
    """The least of as many runs as fit in the budget, after one to warm up unless that is slow."""
    time.sleep(SETTLE_SECONDS)
    times = []
    while len(times) < 3 or sum(times[1:]) < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
        if min(times) > slow and (len(times) > 1 or times[0] > 3 * slow):
            break
    return min(times)


def read_once(P, n_threads=2):
    """A call that only streams the input through the processor."""
    pool, parts = ThreadPoolExecutor(n_threads), np.array_split(P.reshape(-1), n_threads)
    return lambda: list(pool.map(np.max, parts))


def read_and_write_once(P, n_threads=2):
    """The same, and it fills a new array of one member's size."""
    pool, parts = ThreadPoolExecutor(n_threads), np.array_split(P.reshape(-1), n_threads)

    def call():
        result = np.empty(P.size // P.shape[1], P.dtype)
        pairs = zip(parts, np.array_split(result, n_threads), strict=True)
        list(pool.map(lambda pair: pair[1].fill(pair[0].max()), pairs))

    return call


def allocated_by(call):
    """The most bytes that a call holds at once, its result included. The first run only warms up.

    Kernels allocate nothing themselves, so Python's tracing sees it all.
    """
    call()
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def under(call, **settings):
    def run():
        with fc.config_context(**settings):
            call()

    return run

"""Each workload beside its peers, for pytest-benchmark. `benchmarks.report` tabulates the run."""

import pytest

import fastcombine as fc

from .inputs import ensemble
from .timing import best_time, read_once
from .workloads import WORKLOADS

ROUNDS = 2  # of everything in turn, so that a slow spell of the machine touches all alike
SLOW_SECONDS = 1.5


def on_cython(call):
    def run():
        with fc.config_context(backend="cython"):
            call()

    return run


@pytest.mark.parametrize("name", WORKLOADS)
def test_beside_the_peers(benchmark, name):
    workload = WORKLOADS[name]
    ours, *peers = workload.prepare()
    calls = {"numba": ours, "cython": on_cython(ours)}
    calls |= {f"peer {at}": peer for at, peer in enumerate(peers)}
    if workload.shape:
        calls["floor"] = read_once(ensemble(*workload.shape, dtype="float32")[0])
    with fc.config_context(backend="numba", n_threads=2):
        benchmark.pedantic(ours, rounds=1, warmup_rounds=1)
        times = {}
        for _ in range(ROUNDS):
            for who, call in calls.items():
                if times.get(who, 0) < SLOW_SECONDS:
                    times[who] = min(best_time(call, 0.12, SLOW_SECONDS), times.get(who, 1e9))
    benchmark.extra_info.update(times)
    assert min(times.values()) > 0

"""Each workload beside its peers, for pytest-benchmark. `benchmarks.report` tabulates the run."""

import re

import pytest

import fastcombine as fc

from .inputs import ensemble
from .timing import best_time, read_and_write_once, read_once, under
from .workloads import WORKLOADS

ROUNDS = 2  # of everything in turn, so that a slow spell of the machine touches all alike
SLOW_SECONDS = 1.5
FILLS_A_RESULT = "blend|rule|mean of"


@pytest.mark.parametrize("name", WORKLOADS)
def test_beside_the_peers(benchmark, name):
    workload = WORKLOADS[name]
    ours, *peers = workload.prepare()
    calls = {"numba": ours, "cython": under(ours, backend="cython")}
    calls |= {f"peer {at}": peer for at, peer in enumerate(peers)}
    if workload.shape:
        floor = read_and_write_once if re.search(FILLS_A_RESULT, name) else read_once
        calls["floor"] = floor(ensemble(*workload.shape, dtype="float32")[0])
    with fc.config_context(backend="numba", n_threads=2):
        benchmark.pedantic(ours, rounds=1, warmup_rounds=1)
        times = {}
        for _ in range(ROUNDS):
            for who, call in calls.items():
                if times.get(who, 0) < SLOW_SECONDS:
                    times[who] = min(best_time(call, 0.12, SLOW_SECONDS), times.get(who, 1e9))
    benchmark.extra_info.update(times)
    assert min(times.values()) > 0

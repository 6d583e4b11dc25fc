import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import numbers, profiles

import fastcombine as fc
from fastcombine._engine.config import THREAD_VARIABLES, get_n_threads, usable_cpus


def test_the_first_setting_decides_the_threads(monkeypatch):
    for variable in THREAD_VARIABLES:
        monkeypatch.delenv(variable, raising=False)
    assert get_n_threads() == usable_cpus()
    for count, variable in enumerate(reversed(THREAD_VARIABLES), start=3):
        monkeypatch.setenv(variable, str(count))
        assert get_n_threads() == count
    with fc.config_context(n_threads=9), fc.config_context(backend="cython"):
        assert (get_n_threads(), fc.get_backend()) == (9, "cython")
    monkeypatch.setenv("FASTCOMBINE_NUM_THREADS", "many")
    with pytest.raises(ValueError, match="FASTCOMBINE_NUM_THREADS"):
        get_n_threads()


@pytest.mark.parametrize("options", [{"backend": "cuda"}, {"n_threads": 0}])
def test_bad_settings(options):
    with pytest.raises(ValueError, match="must be"), fc.config_context(**options):
        pass


def test_show_config(backend, capsys):
    fc.show_config()
    assert f"backend: {backend} (available: numba, cython)" in capsys.readouterr().out


@given(st.integers(2, 60_000), st.integers(1, 12))
def test_one_and_two_threads_give_the_same_bits(backend, n_rows, n_members):
    P, y = numbers(n_rows, n_members, "float32")

    def results(n_threads):
        with fc.config_context(n_threads=n_threads):
            clusters = fc.kmeans(P, 2, max_iter=3, random_state=0)
            return fc.error_covariance(P, y), fc.combine(P, "cluster"), *clusters

    assert all(map(np.array_equal, results(1), results(2)))


def test_the_first_bad_row_is_named_whichever_thread_finds_it(backend):
    P = profiles(100_000, dtype="float32")[0]
    P[30_000::997, 1] = np.nan
    with fc.config_context(n_threads=4), pytest.raises(ValueError, match="row 30000,"):
        fc.combine(P)

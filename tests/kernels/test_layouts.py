"""The loader gives the same tile from every layout, and reads nothing beyond an array."""

import ctypes
import itertools
import mmap
import sys

import numpy as np
import pytest
from samples import assert_close, profiles

import fastcombine as fc

pytestmark = pytest.mark.usefixtures("backend")

LAYOUTS = {
    "C": lambda P: P,
    "Fortran": np.asfortranarray,
    "member-major": lambda P: P.swapaxes(0, 1).copy().swapaxes(0, 1),
    "class-major": lambda P: P.swapaxes(1, -1).copy().swapaxes(1, -1),
    "reversed": lambda P: np.flip(np.flip(P).copy()),
    "among NaN": lambda P: np.concatenate([P, P * np.nan], axis=-1)[..., : P.shape[-1]],
    "every other": lambda P: np.stack([P, P * np.nan], axis=-1)[..., 0],
    "swapped bytes": lambda P: P.astype(P.dtype.newbyteorder()),
    "unaligned": lambda P: np.frombuffer(b"." + P.tobytes(), P.dtype, offset=1).reshape(P.shape),
    "mapping": lambda P: {at: P[:, at].copy() for at in range(P.shape[1])},
    "mapping of views": lambda P: {at: P[:, at] for at in range(P.shape[1])},
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("stored", ["float16", "float32", "float64"])
def test_every_layout(layout, stored):
    for shape in (1, 1, 2), (7, 3, 3), (530, 5, 6), (33, 2, 9):
        P = profiles(*shape, stored)[0]
        for given in P, P[..., 0].copy():
            weights = np.arange(1, shape[1] + 1)
            result = fc.combine(LAYOUTS[layout](given), weights=weights)
            assert result.dtype == np.promote_types(stored, "float32")
            assert_close(result, np.average(given.astype(float), 1, weights), result.dtype)


def test_every_float16():
    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    P = np.c_[values, np.full(2**16, -65504, np.float16)]
    expected = np.where(np.isfinite(values), values, -65504)
    for given in P, np.asfortranarray(P):
        assert (fc.combine(given, "max", nan_policy="omit") == expected).all()


def test_members_of_mixed_types():
    kinds = "float16", "float32", "float64", "int8", "uint64", "bool"
    assert fc.combine({kind: np.ones(40, kind) for kind in kinds}).tolist() == [1] * 40


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("layout", ["C", "Fortran", "mapping"])
def test_a_bad_value_is_found_wherever_it_is(bad, layout, dtype):
    P, y = profiles(20_000, 5, 7, dtype)
    for row in 0, 255, 256, 15_001, 19_999:
        broken = P.copy()
        broken[row, 4, 6] = broken[-1, 4, 0] = bad
        for call in fc.combine, lambda given: fc.error_covariance(given, y):
            with pytest.raises(ValueError, match=f"row {row}, member '?4"):
                call(LAYOUTS[layout](broken))


@pytest.mark.parametrize("value", [-0.01, 1.001, 2, 55])
def test_a_value_that_is_no_probability(value, dtype):
    P = profiles(dtype=dtype)[0]
    P[3, 0, 0], P[4, 0, 0], P[5, 0, 0] = -0.0, -1e-9, 1 + 1e-7
    assert fc.combine(P).min() >= 0
    P[6, 2, 1] = value
    with pytest.raises(ValueError, match=r"row 6, member 2.*logits or percentages"):
        fc.combine(P, nan_policy="omit")


def between_guard_pages(stored):
    """Values that a page which may not be touched precedes, and another follows."""
    page, size = mmap.PAGESIZE, 16 * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, size + 2 * page), np.uint8)
    for start in 0, page + size:
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + start), page, 0) == 0
    values = memory[page:-page].view(stored)
    values[:] = 1
    return values


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
@pytest.mark.parametrize("stored", ["float16", "float32", "float64"])
def test_nothing_is_read_outside_the_array(stored):
    values = between_guard_pages(stored)
    # From 8 columns on, rows are blended where they lie, without a tile.
    widths = [(x,) for x in (*range(1, 10), 15, 16, 17, 25)]
    widths += [(n_members, x) for n_members in (1, 3) for x in (2, 3, 4, 5, 8, 9, 16, 17, 19)]
    for n_rows, width, order in itertools.product((*range(1, 10), 17, 19), widths, "CF"):
        size = n_rows * np.prod(width)
        for part in values[:size], values[-size:]:
            P = part.reshape(n_rows, *width, order=order)
            for task in None, "regression", "multilabel":
                assert_close(fc.combine(P, task=task), 1, "float32")
            if P.ndim == 3:
                model = fc.RuleClassifier(classes=range(width[1])).fit(P, np.zeros(n_rows, int))
                assert_close(model.predict_proba(P), 1 / width[1], "float32")


@pytest.mark.parametrize("stored", ["float16", "float32", "float64"])
@pytest.mark.parametrize("n_members", range(1, 8))
def test_few_regressors_whichever_is_the_heaviest(stored, n_members):
    """This loop fetches at a literal offset of 0, which LLVM must not take for a null pointer."""
    P = np.random.default_rng(0).normal(size=(1100, n_members)).astype(stored)
    for heaviest in range(n_members):
        weights = np.roll(np.arange(n_members, 0, -1), heaviest)
        result = fc.combine(P, weights=weights)
        assert_close(result, np.average(P.astype(float), 1, weights), result.dtype)
        gappy = P.copy()
        gappy[300, heaviest] = np.inf
        with pytest.raises(ValueError, match="row 300"):
            fc.combine(gappy, weights=weights)

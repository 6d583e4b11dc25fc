"""Inputs that once let a kernel touch memory that was not its own."""

import os

import dask.array as da
import numpy as np
import polars as pl
import pytest
from samples import assert_close, numbers, profiles

import fastcombine as fc
from fastcombine._inputs.source import Stream

pytestmark = pytest.mark.usefixtures("backend")


@pytest.mark.parametrize("n_classes", [2, 10])
def test_a_frame_of_array_columns_is_a_profile_for_each_member(n_classes):
    P = profiles(400, 2, n_classes)[0]
    assert_close(fc.combine(pl.DataFrame({"a": P[:, 0], "b": P[:, 1]})), P.mean(1))


def write_members(folder, n_rows, suffix):
    P, y = profiles(n_rows, 2, 2)
    for at, name in enumerate("ab"):
        table = pl.DataFrame({"id": range(n_rows), "p": P[:, at, 1], "y": y})
        getattr(table, f"write_{suffix}")(folder / f"{name}.{suffix}")
    return sorted(folder.iterdir())


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("n_rows", [50, 20_000])
def test_files_that_have_grown_or_shrunk(n_rows, suffix, tmp_path):
    files = fc.PredictionFiles(write_members(tmp_path, 500, suffix), id="id", target="y")
    assert fc.combine(files, "rank_mean").shape == (500,)
    write_members(tmp_path, n_rows, suffix)
    for call in lambda x: fc.combine(x, "rank_mean"), fc.LogPoolClassifier().fit:
        with pytest.raises(ValueError, match=rf"a\.{suffix}: the file has changed"):
            call(files)


def test_files_that_change_between_the_passes_of_a_fit(tmp_path):
    class Changing(fc.PredictionFiles):
        def parts(self):
            yield from super().parts()
            write_members(tmp_path, 9000, "csv")

    files = Changing(write_members(tmp_path, 5000, "csv"), id="id", target="y")
    with pytest.raises(ValueError, match=r"a\.csv: the file has changed"):
        fc.LogPoolClassifier().fit(files)


@pytest.mark.parametrize("change", [5000, -50])
@pytest.mark.parametrize("call", [lambda P: fc.combine(P, "rank_mean"), lambda P: fc.kmeans(P, 2)])
def test_any_stream_whose_length_changes(call, change):
    class Unsteady(Stream):
        length = 300 - change

        def parts(self):
            self.length += change
            yield numbers(self.length)[0], None, None

    with pytest.raises(ValueError, match="has changed"):
        call(Unsteady())


@pytest.mark.parametrize("cut", [np.s_[:-1], np.s_[:, :2]])
def test_dask_chunks_that_are_not_what_their_array_declares(cut):
    P, y = numbers()
    lying = da.from_array(P, (100, -1)).map_blocks(lambda chunk: chunk[cut], meta=P[:0])
    with pytest.raises(ValueError, match="declares"):
        fc.error_covariance(lying, y)


def test_a_memory_map_whose_file_has_shrunk(tmp_path):
    np.save(tmp_path / "P.npy", numbers(5000)[0])
    P = np.load(tmp_path / "P.npy", mmap_mode="r")
    os.truncate(tmp_path / "P.npy", 4096)
    for given in P, P[100:], np.asarray(P), {"a": P[:, 0]}:
        with pytest.raises(ValueError, match=r"P\.npy has shrunk"):
            fc.combine(given)


@pytest.mark.parametrize("weights", [[1.0], np.ones(4000), np.ones((2, 4)), [np.nan] * 4])
def test_assigned_weights_must_fit_the_members(weights):
    model = fc.MinVarianceRegressor().fit(*numbers())
    with pytest.raises(ValueError, match=r"weights_ must hold finite numbers, shaped \(4,\)"):
        model.weights_ = weights

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import assert_close, numbers, profiles

import fastcombine as fc

NAMES = np.array(["ant", "bee", "cat"])


def fit(P, y, **parameters):
    return fc.MinVarianceClassifier(**parameters).fit(P, y)


def in_chunks(P):
    return pl.concat([pl.DataFrame(P[:100]), pl.DataFrame(P[100:])], rechunk=False)


@pytest.mark.parametrize(
    "wrap",
    [
        pd.DataFrame,
        lambda P: pd.DataFrame(P, columns=list("abcd")),
        lambda P: pd.DataFrame(P).astype("Float64"),
        lambda P: pd.DataFrame(P).astype("float64[pyarrow]"),
        lambda P: pd.concat(
            [pd.DataFrame(P[:, :2]), pd.DataFrame(P[:, 2:], columns=[2, 3])], axis=1
        ),
        pl.DataFrame,
        in_chunks,
        np.ma.array,
        np.ndarray.tolist,
        lambda P: P.astype(object),
        lambda P: {f"m{at}": pd.Series(column) for at, column in enumerate(P.T)},
    ],
)
def test_containers_of_numbers(wrap):
    P, y = numbers()
    expected = fc.MinVarianceRegressor().fit(P, y).predict(P)
    for truth in y, pd.Series(y), pl.Series(y), y[:, None], y.tolist(), pd.DataFrame(y):
        assert_close(fc.MinVarianceRegressor().fit(wrap(P), truth).predict(wrap(P)), expected)


class Tensor:
    """The part of PyTorch's protocol that matters here, with the same refusals."""

    __module__ = "torch"

    def __init__(self, values, dtype=None, requires_grad=False):
        self.values, self.shape, self.requires_grad = values, values.shape, requires_grad
        self.dtype = dtype or f"torch.{values.dtype}"

    def __len__(self):
        return len(self.values)

    def __getitem__(self, index):
        return Tensor(self.values[index], self.dtype, self.requires_grad)

    def detach(self):
        return Tensor(self.values, self.dtype)

    def bfloat16(self):
        rounded = (self.values.view(np.uint32) & 0xFFFF0000).view(np.float32)
        return Tensor(rounded, "torch.bfloat16", self.requires_grad)

    def float(self):
        return Tensor(self.values, None, self.requires_grad)

    def numpy(self):
        if self.requires_grad or self.dtype == "torch.bfloat16":
            raise RuntimeError("This tensor has no NumPy view.")
        return self.values

    __array__ = numpy


@pytest.mark.parametrize("library", ["stand-in", "torch"])
def test_torch_tensors(library):
    make = Tensor if library == "stand-in" else pytest.importorskip("torch").tensor
    P, y = profiles(dtype="float32")
    tensor = make(P, requires_grad=True)
    assert (fit(tensor, make(y)).predict_proba(tensor) == fit(P, y).predict_proba(P)).all()
    assert fc.combine(tensor.bfloat16()) == pytest.approx(P.mean(1), abs=0.01)


def test_flat_binary_and_vote_forms_equal_their_profiles():
    P, y = profiles()
    assert_close(
        fit(P.reshape(300, -1), y).predict_proba(P.reshape(300, -1)), fit(P, y).predict_proba(P)
    )
    votes, one_hot = P.argmax(2), np.eye(3)[P.argmax(2)]
    assert_close(
        fit(NAMES[votes], NAMES[y]).predict_proba(NAMES[votes]),
        fit(one_hot, y).predict_proba(one_hot),
    )
    P, y = profiles(n_classes=2)
    assert_close(fit(P[..., 1], y).predict_proba(P[..., 1]), fit(P, y).predict_proba(P))


@pytest.mark.parametrize(
    "labels",
    [
        NAMES,
        NAMES.astype(object),
        NAMES.astype("S"),
        NAMES.astype("T"),
        np.array([1, 2, 3]),
        np.array([-5, 7, 2**62]),
        np.uint8([0, 9, 255]),
        np.array([0.0, 1.0, 5.0]),
    ],
)
@pytest.mark.parametrize("n_rows", [50, 5000])
def test_labels_keep_their_type_and_values(labels, n_rows):
    P, y = profiles(n_rows)
    y[3:][y[3:] == 1] = 0  # a class so rare that no sample shows it
    model = fit(P, labels[y])
    assert model.classes_.dtype == labels.dtype
    assert (model.predict(P) == labels[fit(P, y).predict(P)]).all()


@pytest.mark.parametrize(
    "wrap",
    [
        pd.Series,
        lambda y: pd.Series(y, dtype="category"),
        pl.Series,
        lambda y: pl.Series(y).cast(pl.Categorical),
    ],
)
def test_text_labels_in_series(wrap):
    P, y = profiles()
    assert fit(P, wrap(NAMES[y])).predict(P).tolist() == NAMES[fit(P, y).predict(P)].tolist()
    votes = {at: wrap(NAMES[P[:, at].argmax(1)]) for at in range(4)}
    assert fc.combine(votes, "vote").tolist() == NAMES[fc.combine(P, "vote").argmax(1)].tolist()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_members_and_classes_are_matched_by_name(frame):
    first, second = frame({"cat": [0.9], "dog": [0.1]}), frame({"dog": [0.1], "cat": [0.9]})
    assert_close(fc.combine({"a": first, "b": second}), [[0.9, 0.1]])
    P, y = profiles()
    named = {f"m{m}": frame({NAMES[c]: P[:, m, c] for c in np.roll(range(3), m)}) for m in range(4)}
    model = fit(named, NAMES[y])
    assert_close(model.predict_proba(dict(reversed(named.items()))), fit(P, y).predict_proba(P))
    with pytest.raises(ValueError, match="Unknown member: 'extra'"):
        model.predict(named | {"extra": named["m0"]})


def test_two_level_columns_are_members_and_classes():
    P, y = profiles()
    frame = pd.DataFrame(
        P.reshape(300, -1), columns=pd.MultiIndex.from_product([list("wxyz"), NAMES])
    )
    assert_close(fit(frame, NAMES[y]).predict_proba(frame), fit(P, y).predict_proba(P))


def test_classes_gives_the_order_of_unnamed_columns():
    P, y = profiles()
    model = fit(P[..., ::-1], NAMES[y], classes=NAMES[::-1])
    assert model.classes_.tolist() == NAMES.tolist()
    assert_close(model.predict_proba(P[..., ::-1]), fit(P, y).predict_proba(P))


def test_members_that_know_different_classes():
    known = {"a": [0, 1], "b": [1, 2], "c": [0, 1, 2]}
    members = {
        name: pd.DataFrame(np.full((3, len(x)), 1 / len(x)), columns=x) for name, x in known.items()
    }
    for call in fc.combine, lambda P: fit(P, [0, 1, 2]):
        with pytest.raises(ValueError, match="'a' has no column for class 2"):
            call(members)


def test_masks_and_nulls_count_as_missing():
    P, y = numbers()
    mask = np.zeros(P.shape, bool)
    mask[7, 1] = True
    with_nulls = pl.DataFrame(np.where(mask, np.nan, P)).fill_nan(None)
    for given in (
        np.ma.array(P, mask=mask),
        pd.DataFrame(P).astype("Float64").mask(mask),
        with_nulls,
    ):
        with pytest.raises(ValueError, match="row 7, member 1"):
            fc.error_covariance(given, y)
        assert fc.ErrorCovariance(nan_policy="omit").update(given, y).count == 299
    with pytest.raises(ValueError, match="row 7, y"):
        fc.error_covariance(P, np.ma.array(y, mask=mask[:, 1]))


P3, Y3 = profiles()


@pytest.mark.parametrize(
    ("P", "y", "message"),
    [
        (P3.swapaxes(0, 1), Y3, r"\(rows, members, classes\).*mapping"),
        (list(P3.swapaxes(0, 1)), Y3, r"\(rows, members, classes\).*mapping"),
        (P3.reshape(300, -1), Y3 % 2, r"Reshape.*classes="),
        (P3.swapaxes(1, 2).reshape(300, -1), Y3, "not 1"),
        (P3[..., 0], Y3, "whole number of members"),
        (P3, Y3 % 2, "classes="),
        (P3, np.eye(4)[Y3], r"y shaped \(rows, outputs\)"),
        (P3, 2 * np.eye(3)[Y3], "neither 0 nor 1"),
        (P3, Y3 + 0.5, "continuous"),
        (P3 * 100, Y3, "percentages"),
        ((P3[..., 0] * 100).astype(int), Y3 % 2, "not among the classes"),
        (np.log(P3), Y3, "logits"),
        (P3[:0], Y3[:0], "no rows"),
        (P3[:, 0, 0], Y3, "shape"),
        (P3.astype(complex), Y3, "Complex"),
        ({}, Y3, "no members"),
        ({"a": P3[:, 0], "b": P3[1:, 0]}, Y3, "'b' has 299 rows"),
        ({"a": pd.DataFrame(P3[:, 0]), "b": pd.DataFrame(P3[:, 0])[::-1]}, Y3, "another order"),
        (P3, np.array([1, "a", 2] * 100, object), "mix types"),
    ],
)
def test_refusals_name_the_cause(P, y, message):
    with pytest.raises(ValueError, match=message):
        fit(P, y)


@pytest.mark.parametrize(
    ("weights", "message"),
    [(-np.ones(300), "row 0"), (np.zeros(300), "nothing to fit"), (np.ones(5), "300 rows")],
)
def test_bad_row_weights(weights, message):
    with pytest.raises(ValueError, match=message):
        fc.MinVarianceClassifier().fit(P3, Y3, weights)


def test_the_form_is_fixed_at_fit():
    model = fit(P3, Y3)
    with pytest.raises(ValueError, match="expected"):
        model.predict(P3[..., 0])
    with pytest.raises(ValueError, match="lacks 3"):
        model.predict(P3[:, :3])
    with pytest.raises(ValueError, match="2 class columns"):
        model.predict(P3[..., :2])


def test_memory_does_not_grow_with_the_rows(tmp_path):
    import tracemalloc

    def peak(n_rows):
        members = {
            at: np.lib.format.open_memmap(tmp_path / f"{at}.npy", "w+", "float16", (n_rows, 355))
            for at in range(25)
        }
        y = np.arange(n_rows) % 355
        tracemalloc.start()
        fit(members, y, covariance="diagonal")
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(400)
    assert peak(130_000) < 1.1 * peak(65_000) < 100e6  # a block has about 60,000 of these rows


def test_columns_named_by_numbers_are_matched_by_name():
    P, y = numbers()
    frame = pd.DataFrame(P)
    expected = fc.MinVarianceRegressor().fit(P, y).predict(P)
    for first, second in (frame, frame[[3, 2, 1, 0]]), (frame[[3, 2, 1, 0]], frame):
        assert_close(fc.MinVarianceRegressor().fit(first, y).predict(second), expected)
    members = {at: pd.DataFrame(P3[:, at]) for at in range(4)}
    assert fit(members, Y3 % 2).classes_.tolist() == [0, 1, 2]


def test_missing_values_in_plain_lists():
    assert fc.combine([["a", np.nan, np.nan]], "vote", nan_policy="omit").tolist() == ["a"]
    model = fit([[0.2, None], [0.3, 0.4], [0.9, 0.8]], [0, 0, 1], nan_policy="omit")
    assert model.predict([[0.9, 0.8]]).tolist() == [1]


@pytest.mark.parametrize("row", [[1.0, 2.0], {"a": 1.0, "b": 2.0}])
def test_a_row_without_its_axis_is_told_how_to_keep_it(row):
    with pytest.raises(ValueError, match=r"(?i)one row"):
        fc.combine(row)

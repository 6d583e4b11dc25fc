"""Whatever another library hands over is read rightly, or refused by name."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import assert_close, numbers, profiles

import fastcombine as fc

pytestmark = pytest.mark.usefixtures("backend")

NAMES = np.array(["bird", "cat", "dog"])


def fit(P, y, *weights, **parameters):
    return fc.MinVarianceClassifier(**parameters).fit(P, y, *weights)


def by_member(P, column):
    return {f"m{at}": column(P[:, at]) for at in range(P.shape[1])}


def arrow_lists(x):
    return pa.FixedSizeListArray.from_arrays(x.ravel(), x.shape[1])


def records(x):
    return [dict(zip(NAMES[::-1], row[::-1], strict=True)) for row in x.tolist()]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda P: pl.DataFrame(by_member(P, np.array)),
        lambda P: pl.DataFrame(by_member(P, np.ndarray.tolist)),
        lambda P: pl.DataFrame(by_member(P, records)),
        lambda P: by_member(P, pl.Series),
        lambda P: pa.table(by_member(P, arrow_lists)),
        lambda P: pa.table(by_member(P, np.ndarray.tolist)),
        lambda P: pa.table(by_member(P, records)),
        lambda P: by_member(P, lambda x: pa.chunked_array([x[:9].tolist(), x[9:].tolist()])),
        lambda P: by_member(P, lambda x: pa.FixedShapeTensorArray.from_numpy_ndarray(x.copy())),
        lambda P: by_member(P, lambda x: pa.record_batch(dict(zip(NAMES, x.T, strict=True)))),
        lambda P: pd.DataFrame(by_member(P, list)),
        lambda P: pa.table(by_member(P, arrow_lists)).to_pandas(types_mapper=pd.ArrowDtype),
    ],
)
def test_columns_of_lists_and_records(wrap):
    P, y = profiles()
    assert_close(fit(wrap(P), NAMES[y]).predict_proba(wrap(P)), fit(P, y).predict_proba(P))


@pytest.mark.parametrize("frame", [pl.DataFrame, pa.table, pd.DataFrame])
def test_a_null_list_is_a_missing_member_and_an_uneven_one_an_error(frame):
    second = [[0.2, 0.8], [0.4, 0.6]]
    combined = fc.combine(frame({"a": [None, [0.8, 0.2]], "b": second}), nan_policy="omit")
    assert_close(combined, [[0.2, 0.8], [0.6, 0.4]])
    with pytest.raises(ValueError, match="same length"):
        fc.combine(frame({"a": [[0.5, 0.5], [1.0]], "b": second}))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda y: pd.DataFrame({"label": y})["label"].values,
        lambda y: pd.Series(y, dtype="string[pyarrow]"),
        pd.Categorical,
        pd.Index,
        pa.array,
        lambda y: pa.chunked_array([y[:7], y[7:]]).dictionary_encode(),
        lambda y: pa.table({"label": y}),
        lambda y: pl.DataFrame({"label": y}),
        lambda y: pl.Series(y, dtype=pl.Enum(NAMES[::-1])),
        lambda y: da.from_array(y, 70),
    ],
)
def test_containers_of_labels(wrap):
    P, y = profiles()
    assert fit(P, wrap(NAMES[y])).predict(P).tolist() == NAMES[fit(P, y).predict(P)].tolist()


@pytest.mark.parametrize(
    "column",
    [
        pa.array,
        lambda x: pa.array(x).cast(pa.decimal128(12, 2)),
        lambda x: pl.Series(x).cast(pl.Decimal(12, 2)),
        lambda x: pd.array(x, "Float64"),
        lambda x: pd.Series([pd.NA if value is None else value for value in x], dtype=object),
        lambda x: pd.Series(x, dtype="category"),
    ],
)
def test_containers_of_numbers_with_a_null(column):
    members = {"a": column([1.5, None, 3.0]), "b": column([2.5, 4.0, 1.0])}
    assert fc.combine(members, nan_policy="omit").tolist() == [2, 4, 2]


def test_lazy_containers_are_refused_with_the_remedy():
    P, y = numbers()
    frame = dd.from_pandas(pd.DataFrame(P).assign(y=y), 3)
    for given, truth, remedy in (
        (P, frame["y"], "to_dask_array"),
        (frame, y, "to_dask_array"),
        ({"a": frame[0]}, y, "to_dask_array"),
        (P, frame["y"].values, "compute_chunk_sizes"),
        ({"a": frame[0].values}, y, "compute_chunk_sizes"),
        (pl.DataFrame(P).lazy(), y, "collect"),
        (pa.table({"a": y}).to_reader(), y, "Table"),
    ):
        with pytest.raises((TypeError, ValueError), match=remedy):
            fc.MinVarianceRegressor().fit(given, truth)


def test_an_index_in_another_order_is_refused_wherever_it_comes():
    P, y = profiles(n_classes=2)
    frame, truth = pd.DataFrame(P[..., 1]), pd.Series(y)
    shuffled, model = truth.sample(frac=1, random_state=0), fit(frame, truth)
    for name, call in {
        "y": lambda: fit(frame, shuffled),
        "sample_weight": lambda: fit(P, truth, shuffled + 1),
        "groups": lambda: fc.compare(P, truth, groups=shuffled.index.to_series() % 9),
    }.items():
        with pytest.raises(ValueError, match=f"{name} has the others' index in another order"):
            call()
    with pytest.raises(ValueError, match="another order"):
        model.score(frame, shuffled)


def test_an_index_that_is_shifted_is_refused_and_a_mere_count_is_not():
    P, y = numbers()
    days = pd.date_range("2020-01-01", periods=301)
    with pytest.raises(ValueError, match="y has another index"):
        fc.error_covariance(pd.DataFrame(P, days[:-1]), pd.Series(y, days[1:]))
    filtered = pd.Series(y, np.arange(0, 600, 2))
    assert_close(fc.error_covariance(pd.DataFrame(P), filtered), fc.error_covariance(P, y))


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("pattern", ["{member}_{label}", "{label}.{member}"])
def test_flat_columns_are_matched_by_their_names(pattern, n_classes):
    P, y = profiles(n_classes=n_classes)
    frame = pd.DataFrame(
        {
            pattern.format(member=member, label=NAMES[label]): P[:, at, label]
            for label in reversed(range(n_classes))
            for at, member in enumerate("abcd")
        }
    )
    expected, model = fit(P, y).predict_proba(P), fit(frame, NAMES[y])
    for given in (
        frame,
        frame.iloc[:, ::-1],
        frame.to_numpy(),
        dict(zip("dcba", P.swapaxes(0, 1)[::-1], strict=True)),
    ):
        assert_close(model.predict_proba(given), expected)
    assert_close(fit(P, NAMES[y]).predict_proba(frame), expected)


def test_a_lone_column_named_for_the_first_class_is_refused():
    members = {"a": pd.DataFrame({"dog": [0.9, 0.2]}), "b": pd.DataFrame({"cat": [0.3, 0.6]})}
    with pytest.raises(ValueError, match="'b' has only the column 'cat'"):
        fit(members, ["dog", "cat"])


@pytest.mark.parametrize("labels", [[1, 2, 3], [0, 1, 2], [-1, 1], [1, 2]])
def test_votes_stored_as_floats(labels):
    P, y = profiles(300, 6, len(labels))
    votes, y = np.take(labels, P.argmax(2)), np.take(labels, y)
    model = fc.VoteClassifier().fit(votes.astype(float), y)
    assert (model.predict(votes.astype(float)) == fc.combine(votes, "vote")).all()


def test_small_arguments_are_matched_by_name():
    P, y = profiles()
    numbered = pd.Series([0, 0, 0, 1], [3, 2, 1, 0])
    assert_close(fc.combine(P, weights=numbered), P[:, 0])
    priors = pd.Series({"dog": 0.7, "cat": 0.2, "bird": 0.1})
    assert_close(
        fc.GaussianTemplateClassifier(priors=priors).fit(P, NAMES[y]).priors_, [0.1, 0.2, 0.7]
    )
    cov = pd.DataFrame(np.diag([1.0, 4.0]), ["a", "b"], ["a", "b"])
    assert fc.sigma_norm(pd.Series({"b": 1.0, "a": 0.0}), cov) == 2
    with pytest.raises(ValueError, match="two orders"):
        fc.simplex_weights(cov.iloc[::-1])
    X = pd.DataFrame({"a": [0.0, 1, 10], "b": [5.0, 5, 0]})
    assert fc.kmeans(X, 2, X.iloc[1:, ::-1], max_iter=1).labels.tolist() == [0, 0, 1]


def test_given_the_classes_a_member_that_never_saw_one_gives_it_nothing():
    members = {
        "a": pd.DataFrame([[0.6, 0.4]] * 3, columns=[0, 1]),
        "b": pd.DataFrame([[0.3, 0.7]] * 3, columns=[2, 1]),
    }
    expected = [[0.3, 0.55, 0.15]] * 3
    assert_close(fc.combine(members, classes=[0, 1, 2]), expected)
    logits = {name: np.log(member) for name, member in members.items()}
    assert_close(fc.combine(logits, classes=[0, 1, 2], inputs="logits"), expected)
    model = fc.RuleClassifier(classes=[2, 1, 0]).fit(members, [0, 1, 2])
    assert_close(model.predict_proba(members), expected)

"""scikit-learn's own checks, on every estimator."""

import binary
import pytest
import sklearn
from sklearn.base import is_classifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import fastcombine as fc

REGRESSORS = [getattr(fc, name)() for name in fc.__all__ if name.endswith("Regressor")]
CLASSIFIERS = [kind(inputs="scores") for kind in binary.CLASSIFIERS]


def expected_failures(model):
    reasons = {
        "check_n_features_in_after_fitting": "the refusal speaks of P and members, not of features",
        "check_supervised_y_2d": "a truth in one column is taken without a warning",
    }
    if is_classifier(model):
        reasons["check_classifier_not_supporting_multiclass"] = "only this test claims two classes"
        reasons["check_estimators_nan_inf"] = "an infinite score is a valid one"
    if isinstance(model, fc.ClusterRegressor | fc.ClusterClassifier | fc.RidgeStackClassifier):
        reasons["check_sample_weight_equivalence_on_dense_data"] = "copies fall in several folds"
    if is_classifier(model) and sklearn.__version__ == "1.6.0":
        reasons["check_sample_weight_equivalence_on_dense_data"] = "its two fits get other labels"
    if isinstance(model, fc.AutoRegressor):
        reasons["check_fit2d_1sample"] = "the refusal speaks of rows, not of samples"
    if isinstance(model, fc.OnlineRegressor):
        reasons["check_supervised_y_no_nan"] = "such a truth is not known yet"
    return reasons


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@parametrize_with_checks(REGRESSORS + CLASSIFIERS, expected_failed_checks=expected_failures)
def test_check(estimator, check):
    check(estimator)

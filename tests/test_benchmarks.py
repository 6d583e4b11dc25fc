"""The benchmarks must be able to see a regression, and their peers must do the job."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fastcombine as fc
from benchmarks import peers
from benchmarks.inputs import ensemble
from benchmarks.timing import allocated_by


def test_a_copy_of_the_input_shows_in_what_a_call_allocates():
    P, y = ensemble(200_000, 16)
    plain = allocated_by(lambda: fc.error_covariance(P, y))
    copying = allocated_by(lambda: fc.error_covariance(P.copy(), y))
    assert plain < P.nbytes / 10
    assert copying - plain == pytest.approx(P.nbytes, rel=0.05)


def test_the_peers_find_our_templates():
    P, y = ensemble(2000, 5, 4)
    ours = fc.DecisionTemplateClassifier().fit(P, y).templates_
    for peer in peers.templates, peers.gaussian_templates:
        means, log_sharpness = peer(P, y)
        assert_allclose(means.reshape(ours.shape), ours, atol=1e-5)
        assert np.isfinite(log_sharpness)

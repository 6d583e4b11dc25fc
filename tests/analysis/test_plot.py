import io

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from samples import profiles

import fastcombine as fc

SUBJECTS = {
    "weights": lambda P, y: fc.MinVarianceClassifier().fit(P, y),
    "nu_path": lambda P, y: fc.MinVarianceClassifier(penalty="gini", nu="cv").fit(P, y),
    "templates": lambda P, y: fc.DecisionTemplateClassifier().fit(P, y),
    "correlation": fc.diversity,
    "kappa_error": fc.diversity,
    "cluster_centres": lambda P, y: fc.ClusterClassifier(2).fit(P, y),
    "weights_history": lambda P, y: fc.OnlineRegressor().fit(
        {name: values[:, 0] for name, values in P.items()}, y, np.arange(200).astype("M8[D]")
    ),
}


@pytest.mark.parametrize("name", fc.plot.__all__)
@pytest.mark.parametrize("n_members", [1, 12])
def test_draws_on_the_axes_given(name, n_members):
    P, y = profiles(200, n_members)
    members = {rf"$\broken{at}$": P[:, at] for at in range(n_members)}
    ax = Figure().subplots()
    assert getattr(fc.plot, name)(SUBJECTS[name](members, y), ax=ax) is ax
    assert ax.has_data()
    ax.figure.savefig(io.BytesIO(), dpi=20)
    with pytest.raises(ValueError, match="This plot needs"):
        getattr(fc.plot, name)(fc.BKSClassifier())


def test_the_bars_are_the_weights():
    model = fc.GreedyClassifier().fit(*profiles())
    ax = fc.plot.weights(model)
    assert np.allclose([bar.get_width() for bar in ax.patches], model.weights_)
    pyplot.close(ax.figure)

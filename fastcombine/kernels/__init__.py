"""The four hot loops as ``numba.njit(parallel=True)`` functions, for research code.

Call them from Python, or from an `njit` function of your own. They take float32 or float64 arrays
without missing values, and run the same code on each span of rows as the estimators do.
"""

from ._covariance import error_moments
from ._lloyd import lloyd_step
from ._simplex import simplex_descent
from ._templates import template_distances

__all__ = ["error_moments", "lloyd_step", "simplex_descent", "template_distances"]

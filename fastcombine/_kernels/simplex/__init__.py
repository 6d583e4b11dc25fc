"""Weights on the simplex, from a covariance matrix."""

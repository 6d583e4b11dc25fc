"""Distances to a few centres: templates, Gaussians and k-means."""

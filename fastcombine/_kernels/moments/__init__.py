"""Sums over the training rows."""

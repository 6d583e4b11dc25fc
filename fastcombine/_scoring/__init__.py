"""Thin wrappers around the kernels that turn rows into results."""

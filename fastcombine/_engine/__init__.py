"""Compiles kernels for either backend and runs them over spans of rows."""

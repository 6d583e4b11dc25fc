"""Prediction files. A layout is settled first, and then the rows are read by it."""

"""The ways to combine, one a file, as plain objects that need no scikit-learn."""

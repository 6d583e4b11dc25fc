"""The hot loops, one a file, in the subset of Python that `language` describes."""

"""From summaries to parameters: the small-matrix mathematics."""

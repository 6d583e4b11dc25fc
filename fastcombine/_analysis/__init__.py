"""Reports on an ensemble: its diversity, and how the combiners compare on it."""

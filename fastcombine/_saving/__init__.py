"""Saved models: the archive, the records in it, and the migration of older versions."""

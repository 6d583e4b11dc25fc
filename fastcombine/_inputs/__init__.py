"""Turns any accepted input into checked blocks of rows."""

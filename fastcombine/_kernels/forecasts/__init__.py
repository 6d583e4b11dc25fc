"""Forecasts: rules that learn as time passes, and quantiles."""

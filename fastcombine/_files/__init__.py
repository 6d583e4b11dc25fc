"""Prediction files and saved models."""

"""Losses, risks, resampling and metrics."""

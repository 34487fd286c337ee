"""Runs emitted or deployed code beside the engine, and reports the rows on which they differ."""

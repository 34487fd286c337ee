"""A rule list as Python or SQL text."""

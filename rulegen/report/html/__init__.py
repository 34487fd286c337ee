"""A rule file as HTML: the report, and the table that a notebook shows."""

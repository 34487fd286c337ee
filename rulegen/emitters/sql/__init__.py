"""A rule list as a SQL query."""

"""From a table, through trees, to a rule list."""

"""A rule list as Python."""

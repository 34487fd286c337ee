"""From files and frames to typed columns."""

"""The rule language: its frozen model, parser, type check and printer."""

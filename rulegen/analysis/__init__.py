"""Questions about a rule list: check, diff, explain and consult."""

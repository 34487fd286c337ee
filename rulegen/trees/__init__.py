"""Split criteria, the tree grower and the pruners."""

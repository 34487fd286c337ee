"""The post-pruners, and pre-pruning by validation."""

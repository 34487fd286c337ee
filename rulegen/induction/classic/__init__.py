"""The textbook rule methods: the paths of one tree, rule post-pruning, and the same for a written list."""

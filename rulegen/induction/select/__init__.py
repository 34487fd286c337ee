"""The default learner: candidate rules from many trees, then a search for the best short list."""

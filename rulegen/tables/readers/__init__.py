"""From each kind of source to sheets of untyped cells."""

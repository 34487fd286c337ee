"""Jobs that join several parts: verifying, comparing and working inside a database."""

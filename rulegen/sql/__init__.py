"""SQL dialects and database connections."""

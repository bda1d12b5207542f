"""The plain tables: their columns, casting, and reading and writing files."""

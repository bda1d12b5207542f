"""The spread models, one a file."""

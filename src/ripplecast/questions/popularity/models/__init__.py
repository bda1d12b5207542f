"""The built-in models, one to a file."""

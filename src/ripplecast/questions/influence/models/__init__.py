"""One influence model a file."""

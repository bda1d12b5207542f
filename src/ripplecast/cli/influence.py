"""The influence commands."""

"""The spread commands."""

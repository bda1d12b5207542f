"""The popularity commands."""

"""The hashtags commands."""

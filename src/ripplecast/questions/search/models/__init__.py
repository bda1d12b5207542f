"""The search models."""

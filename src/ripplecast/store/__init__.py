"""Delta tables, saved models and caches. This is the only code that writes a store's tables and models."""

"""Propose, then rerank: the parts of `auto` and `semantic`."""

"""Graphs over numbered nodes: adjacency, centralities, walks and embeddings."""

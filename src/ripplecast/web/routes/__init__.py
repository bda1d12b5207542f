"""The routes under /api. Their docstrings are the API's documentation."""

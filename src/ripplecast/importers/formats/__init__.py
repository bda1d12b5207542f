"""One module for each format: how to recognise it, and which of its fields fill which columns."""

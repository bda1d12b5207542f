"""Features of pictures, computed in parallel and cached by content."""

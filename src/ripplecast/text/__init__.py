"""Words and entities in Chinese and English text."""

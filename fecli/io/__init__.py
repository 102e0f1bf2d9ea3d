"""Files as text, text as values, and values back to files."""

"""A recipe as one SQL query."""

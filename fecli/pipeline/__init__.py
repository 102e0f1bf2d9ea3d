"""The fitting loop, the recipe and the report."""

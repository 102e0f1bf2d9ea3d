"""The fitting loop, the fitted pipeline, its replay, the recipe and the report."""

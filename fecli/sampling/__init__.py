"""Splitters: they return row positions and touch no cell."""

"""Rows as the bytes of an output file."""

"""Delimited text: where its rows and cells lie, which lines are not data, and writing it."""

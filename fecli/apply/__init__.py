"""Recipes on new rows: reading them as in training, replaying, predicting and undoing."""

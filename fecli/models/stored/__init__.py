"""Fitted models as plain arrays, which a recipe can hold and NumPy alone can run."""

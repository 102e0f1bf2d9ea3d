"""Formulas that score predictions and clusters."""

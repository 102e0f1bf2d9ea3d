"""How far new rows have moved from the training rows."""

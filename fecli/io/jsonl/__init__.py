"""JSON lines: one object a line, whose keys are the columns."""

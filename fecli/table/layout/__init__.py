"""Where the rows and cells of a delimited file lie, and which of its lines are not data."""

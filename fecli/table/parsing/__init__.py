"""What cells mean: numbers in any notation, dates, and the kind of their column."""

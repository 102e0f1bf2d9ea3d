"""What cells mean: numbers in any notation, missing values, and the kind of their column."""

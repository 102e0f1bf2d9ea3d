# Predict house prices with a linear model of their logarithm, scored in money.
#   fecli run configs/prices.yaml --into build/
#   fecli evaluate --config configs/prices.yaml --bias-variance

input: ../sample_data/houses.csv
target: price
exclude: [id, notes, postcode] # the postcode repeats the town

split: { method: holdout, test_size: 0.2 } # stratified on tenths of the price

steps:
  - derive: { method: date, columns: [sold], parts: [year, month] }
  - select: { method: drop, columns: [sold] }
  - impute: { method: median, columns: [area, lot], by: [rooms] }
  - impute: { method: auto } # the text columns
  # The target changes only because it is named. Predictions come back in its own units.
  - transform: { method: log, columns: [price, area, lot] }
  - encode: { method: label, columns: [condition], order: [poor, fair, good, new] }
  - encode: { method: onehot }

evaluate:
  model: ridge
  sweep: { alpha: [0.1, 1, 10, 100] } # tried inside the training rows; the best is kept

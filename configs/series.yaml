# Forecast a series from its own past: sentinels, missing values, lags and a split by time.
#   fecli run configs/series.yaml --into build/

input: ../sample_data/sensor.csv
target: ozone
time: [date, hour] # two columns, joined
na: [-200] # the sensor's sign for no reading, in any column

split: { method: time, test_size: 0.2 }

steps:
  # interpolate would fill a value from the row after it, and so leak the future into the lags.
  - impute: { method: ffill, columns: [temperature], max_gap: 6 }
  # Only earlier rows are used, so the target's own past is a fair feature.
  - derive: { method: window, columns: [ozone, temperature], lags: [1, 24] }
  - derive: { method: window, columns: [ozone], window: 6h, stats: [mean] }

evaluate: { model: ridge, folds: 3 } # with time, each fold is tested on what follows it

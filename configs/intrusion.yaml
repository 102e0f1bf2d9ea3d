# Tell attacks from normal network flows, and keep the model for tomorrow's file.
#   fecli run configs/intrusion.yaml --into build/
#   fecli apply today.csv --recipe build/recipe.json --predict --warn 'psi<=0.25'

input: ../sample_data/flows.csv # paths are relative to this file
target: attack
exclude: [flow_id] # written out, but never changed or used
na: ["ttl=-1"] # in this column alone, -1 means unknown
time: time

# Attacks come in bursts, so a shuffled test set would flatter. Test on the latest rows.
split: { method: time, test_size: 0.25 }

# Each step learns from the training rows, and is replayed on the test rows.
steps:
  - impute: { method: auto }
  - derive: { method: formula, set: ["bytes_per_packet = bytes_in / packets"] }
  - transform: { method: log, columns: [duration, "bytes_*"] } # long tails
  - outliers: { method: iqr, action: clip, columns: [duration, bytes_in, bytes_per_packet] }
  - encode: { method: mean, columns: [source] } # many categories; coded out-of-fold
  - encode: { method: onehot }
  - scale: { method: zscore }
  - select: { method: mutual-info, top: 12 }

# Rolling folds inside the training rows, with every step refitted in each.
evaluate: { model: logistic, folds: 5, at_fpr: 0.05, learning_curve: true }

require: ["auc>=0.75"] # on the test rows; if it fails, only the report is written

# A nightly check of a model in service against the one it replaced. It exits with 3 if it slips.
#   fecli evaluate --config configs/monitoring.yaml -o metrics.csv

input: ../sample_data/scored.csv
target: label

evaluate:
  score: [p, p_old] # the checks are on the first; the report has DeLong's test of the two
  at_fpr: 0.05
  require: ["auc>=0.85"]
  warn: ["recall_at_fpr>=0.5"]

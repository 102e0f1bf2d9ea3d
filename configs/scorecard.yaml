# A scorecard: few bins a column, each coded by its weight of evidence, so that people can read it.
#   fecli run configs/scorecard.yaml --into build/

input: ../sample_data/flows.csv
target: attack
exclude: [flow_id, time, source]
na: ["ttl=-1"]

split: { method: holdout, test_size: 0.3 }

steps:
  - bin: { method: monotonic, bins: 5, labels: woe }
  - encode: { method: woe }
  - select: { method: iv, top: 5 }

# Both are linear in the codes. The one with the better AUC over the folds is kept.
evaluate: { model: [logistic, lda], folds: 5 }

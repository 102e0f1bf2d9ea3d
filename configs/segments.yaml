# Find kinds of host without labels, and let the silhouette say how many there are.
#   fecli run configs/segments.yaml --into build/

input: ../sample_data/clusters.csv
target: kind # never a feature: the clusters are only compared with it
exclude: [cluster] # an earlier clustering

steps:
  - scale: { method: zscore }
  - reduce: { method: pca, components: 2 }

evaluate:
  model: kmeans
  param: { n_clusters: 3 }
  sweep: { n_clusters: [2, 3, 4, 5] }

"""Cross-validation of steps and a model, and the searches and diagnoses built on it."""

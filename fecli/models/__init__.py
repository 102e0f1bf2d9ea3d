"""Learners, the one design matrix and cross-validation."""

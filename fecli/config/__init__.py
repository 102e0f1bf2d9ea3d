"""YAML files: their options, their steps and their schema."""

"""The jobs to time, each beside the script that a competent user would write."""

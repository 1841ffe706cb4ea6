"""Comparisons: rows x data sets x traced images x seeds, run once each and summed up."""

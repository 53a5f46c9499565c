"""Measuring methods on labelled data: data sets, splits, metrics and the report."""

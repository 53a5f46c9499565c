"""Fitting models. Only this package imports Keras, and only when a network is trained."""

"""Predictions and the figures computed from them, for any trained network."""

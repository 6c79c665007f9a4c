"""Octave's core functions."""

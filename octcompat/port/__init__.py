"""Turning an Octave or MATLAB script into Python that is readable and checked."""

"""A live Octave: starting it, and running code in it."""

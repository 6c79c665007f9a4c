"""Tree to Python. One emitter writes both forms: a rule writes plain NumPy where the observed kinds
allow it, and otherwise the call into `core` that is right for any value."""

"""Training a model, its folds, or the trials of a search."""

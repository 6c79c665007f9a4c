"""Model files, as the fields of a model."""

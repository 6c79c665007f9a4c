"""From the arguments of a fit to checked data and settings."""

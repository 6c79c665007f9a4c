"""Text to tree, for both dialects, with comments and line numbers."""

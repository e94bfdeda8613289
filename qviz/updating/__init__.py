"""Next week: adding ratings to data, carrying a model on, and saying what changed."""

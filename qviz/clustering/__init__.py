"""Clusters of a model's items: finding them, naming them, and testing whether they are real."""

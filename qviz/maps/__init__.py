"""Flat maps of a model's items and users, and how far to trust them."""

"""Projection, clustering, hashing and hierarchy: arrays in, frozen results out."""

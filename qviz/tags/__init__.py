"""The tree of which tags lie within which, and the evidence for each link."""

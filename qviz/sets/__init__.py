"""Any set of items or people: its profile, how two compare, and how their activity changes over time."""

"""The headline findings, and the offline report that presents them."""

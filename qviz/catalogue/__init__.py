"""What the data says by itself: what to call things, how to find them, and which are rated enough to show."""

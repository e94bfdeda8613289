"""What outlives a page's run: the request guard, background jobs, and the data sets in memory."""

"""General numerical tools: threads, compiled kernels, SVD, distances, MDS and sampling. Arrays in, arrays out."""

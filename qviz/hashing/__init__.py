"""Finding neighbours by hashing vectors to the corners of grids."""

"""The parts that the scripts in pages/ are put together from."""

"""The steps from a file's bytes to its table: a grid of cells, the tables on it, their samples."""

"""Arrays in, arrays out: networks, trainers, ranks, grey grades and regression."""

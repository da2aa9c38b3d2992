"""Make and unmake moves, repairing a solved position only where each one reaches."""

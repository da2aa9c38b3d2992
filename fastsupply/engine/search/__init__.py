"""Following supply through moves: the line of play, its solved states, and movement."""

"""Many positions at once: a vector a hex, and a world in each of its bits."""

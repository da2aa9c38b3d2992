"""Legs limited by movement points, and networks that run along hexsides."""

"""The engine for chains that spend movement points, or that run along hexsides. It knows no game."""

"""A chain of legs, packed for the kernels. It knows no game."""

"""Numba kernels: arrays in, arrays out. They trust their input; docs/architecture.md explains them."""

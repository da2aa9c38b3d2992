"""The board: geometry, terrain and counters. It knows no rules and no kernels."""

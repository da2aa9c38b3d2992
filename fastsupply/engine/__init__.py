"""Programs, their planner, and the one solver, result and search. It knows no game."""

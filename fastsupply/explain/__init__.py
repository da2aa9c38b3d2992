"""One explainer for every game. It reads only the program: paths, obstacles and remedies become facts, and then words."""

"""From a program to plans that the kernels can run: the layout of bit planes, the stages, and their memory."""

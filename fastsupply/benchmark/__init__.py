"""What `fastsupply bench` and the project's own benchmarks share: the workload, and the scipy baseline."""

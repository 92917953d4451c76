"""What the benchmarks share: a server of their own, the data, timing, and the tables that they print."""

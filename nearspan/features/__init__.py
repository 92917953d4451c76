"""What is measured in a region: pixels, the nearest orthogonal matrix, or texture."""

"""Routes, schemas, keys and problems: HTTP and nothing else."""

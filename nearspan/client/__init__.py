"""The Python client for a nearspan server. Importing it loads no numerics."""

"""The Python client for a nearspan server."""

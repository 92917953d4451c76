"""The nearspan service."""

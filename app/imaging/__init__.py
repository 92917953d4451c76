"""Bytes to an upright picture, and that to the region to keep. Also the archives that pictures arrive in."""

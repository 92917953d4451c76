"""The detector that needs no download: the Haar cascades in OpenCV's own package."""

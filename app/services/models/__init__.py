"""Training models, keeping their versions, and serving them."""

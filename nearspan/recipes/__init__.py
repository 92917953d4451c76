"""One object for each kind of gallery, and the way from a caller's choices to a recipe's stages."""

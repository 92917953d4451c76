"""A gallery's templates, and the search among them."""

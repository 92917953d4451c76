"""What every layer shares: array types, names, limits, recipes and answers."""

"""From similarities to scores and thresholds that keep a false match rate."""

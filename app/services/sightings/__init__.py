"""Who was seen where and when, and the unknown faces among them."""

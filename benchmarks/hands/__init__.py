"""The kind `hand`: its accuracy and speed."""

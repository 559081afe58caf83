"""Parse a Quarto document into blocks."""

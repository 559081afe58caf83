"""Everything that depends on Quarto's behaviour."""

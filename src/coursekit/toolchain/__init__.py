"""Find or install Quarto, npm, the browser packages and a browser."""

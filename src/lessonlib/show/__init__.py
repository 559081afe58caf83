"""Numbers, tables, TeX and colours, as the slides show them."""

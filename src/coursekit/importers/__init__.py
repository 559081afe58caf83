"""Import selected columns from a text file or a workbook, and validate them for publication."""

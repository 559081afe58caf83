"""Convert an executed document to each output format in `config.output_formats`."""

"""One thin module for each subcommand, with `add_arguments(parser)` and `run_command(arguments)`."""

"""Configure nbval's kernel. Jupyter suppresses a value after a final `;` using history, which nbval omits."""


def _honour_semicolons():
    from IPython import get_ipython

    shell = get_ipython()

    def update_display_hook(cell):
        code = shell.transform_cell(cell.raw_cell)
        shell.displayhook.quiet = lambda: shell.displayhook.semicolon_at_end_of_expression(code)

    shell.events.register("pre_run_cell", update_display_hook)


_honour_semicolons()

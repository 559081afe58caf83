# The hooks use the pinned tools: run `bash .ci/lint` once to install them.
repos:
  - repo: local
    hooks:
      - {id: ruff-check, name: ruff check, entry: .venv/bin/ruff check --fix, language: system, types: [python]}
      - {id: ruff-format, name: ruff format, entry: .venv/bin/ruff format, language: system, types: [python]}
      - {id: mypy, name: mypy, entry: .venv/bin/mypy, language: system, types: [python], pass_filenames: false}
      - {id: javascript, name: Biome and tsc, entry: npm run --silent lint, language: system, types: [javascript], pass_filenames: false}

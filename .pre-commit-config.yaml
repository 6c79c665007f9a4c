# The tools come from the dev extra, so these are the versions that .ci/run uses.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --fix --force-exclude
        language: system
        types_or: [python, jupyter]
      - id: ruff-format
        name: ruff format
        entry: ruff format --force-exclude
        language: system
        types_or: [python, jupyter]
      - id: mypy
        name: mypy
        entry: mypy
        language: system
        files: ^(octcompat/|pytest_octcompat/|pyproject\.toml)
        pass_filenames: false
      - id: lint-imports
        name: import-linter
        entry: lint-imports
        language: system
        files: ^(octcompat/|pyproject\.toml)
        pass_filenames: false

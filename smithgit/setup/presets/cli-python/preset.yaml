parts:
  tool:
    toolchain: python
    folders: [., cli]
    checks:
      - {run: $run ruff format --check ., if: {pyproject.toml: '^\[tool\.ruff\.format\]'}}
      - {run: $run black --check ., if: {pyproject.toml: '^\[tool\.black\]'}}
      - {run: $run mypy ., if: {pyproject.toml: '^\[tool\.mypy\]'}}

parts:
  backend:
    toolchain: python
    folders: [backend, server, api, apps/api, "*backend*", .]
    checks:
      - {run: $run ruff format --check ., if: {pyproject.toml: '^\[tool\.ruff\.format\]'}}
      - {run: $run black --check ., if: {pyproject.toml: '^\[tool\.black\]'}}
      - {run: $run mypy ., if: {pyproject.toml: '^\[tool\.mypy\]'}}
    systems:
      api: [app/api, app/routes, app/blueprints, routes, blueprints]
      database: [app/models, models, migrations]
  frontend:
    toolchain: node
    folders: [frontend, client, web, ui, apps/web, packages/client, "*frontend*", .]
    checks:
      - {run: $run build, if: {package.json: '"build"\s*:\s*"'}}
    systems:
      components: [src/components]
      pages: [src/pages, src/routes]

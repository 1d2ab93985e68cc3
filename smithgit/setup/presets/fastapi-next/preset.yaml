parts:
  backend:
    toolchain: python
    folders: [backend, server, api, apps/api, services/api, "*backend*", .]
    checks:
      - {run: $run ruff format --check ., if: {pyproject.toml: '^\[tool\.ruff\.format\]'}}
      - {run: $run black --check ., if: {pyproject.toml: '^\[tool\.black\]'}}
      - {run: $run mypy ., if: {pyproject.toml: '^\[tool\.mypy\]'}}
    systems:
      api: [app/api, app/routers, app/schemas, routers]
      database: [app/models, app/db, app/alembic, alembic, migrations]
  frontend:
    toolchain: node
    folders: [frontend, client, web, ui, apps/web, "*frontend*", .]
    checks:
      # Not `next build`: it may fetch fonts or data, and a run has no network.
      - run: node_modules/.bin/tsc --noEmit
        if: {tsconfig.json: "", package.json: '(?s)\A(?!.*"typecheck").*"typescript"'}
    systems:
      components: [components, src/components]
      pages: [pages, src/pages, src/app]

parts:
  backend:
    toolchain: node
    folders: [backend, server, api, apps/api, packages/server, .]
    checks:
      - {run: $run build, if: {package.json: '"build"\s*:\s*"tsc\b'}}
    systems:
      api: [routes, controllers, middleware, src/controllers, src/middleware]
      database: [models, migrations, prisma, src/models]
  frontend:
    toolchain: node
    folders: [frontend, client, web, ui, apps/web, packages/client, .]
    checks:
      - {run: $run build, if: {package.json: '"build"\s*:\s*"'}}
    systems:
      components: [src/components]
      pages: [src/pages, src/routes]

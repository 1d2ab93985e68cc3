parts:
  backend:
    toolchain: node
    folders: [backend, server, api, apps/api, packages/server, "*backend*", .]
    checks:
      - {run: $run build, if: {package.json: '"build"\s*:\s*"tsc\b'}}
    systems:
      backend: [., backend, server]  # often under the root's package.json
      api: [routes, controllers, middleware, src/controllers, src/middleware]
      database: [models, migrations, prisma, src/models]
  frontend:
    toolchain: node
    folders: [frontend, client, web, ui, apps/web, packages/client, "*frontend*", .]
    checks:
      - {run: $run build, if: {package.json: '"build"\s*:\s*"'}}
    systems:
      components: [src/components]
      pages: [src/pages, src/routes]

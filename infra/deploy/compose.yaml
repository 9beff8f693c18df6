# One Septet for a team, on one machine: the server, two workers, Temporal, its UI and Postgres. See README.md.
# Every port is published on loopback only: the server's for your TLS proxy, and the others because Temporal and its
# UI ask for no password.
name: septet

# The owner's. Only the jobs that change a schema or a role have it.
x-password: &password ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to letters and digits}

x-temporal: &temporal
  TEMPORAL_ADDRESS: temporal:7233
  TEMPORAL_NAMESPACE: septet
  SEPTET_TEMPORAL_UI_URL: http://127.0.0.1:8233

x-build: &build { context: ../.., dockerfile: infra/deploy/Dockerfile }

x-septet: &septet
  build: *build
  restart: unless-stopped
  depends_on:
    namespace: { condition: service_completed_successfully }
  env_file:
    - { path: keys.env, required: false }
  configs:
    - { source: septet, target: /var/lib/septet/config.yaml }
    - { source: git, target: /home/node/.gitconfig }
  cap_drop: [ALL]

x-worker: &worker
  <<: *septet
  # A worker drains for at most 10 s.
  stop_grace_period: 20s
  environment:
    <<: *temporal
    SEPTET_DATABASE_URL: postgresql://septet_worker:${WORKER_DB_PASSWORD}@postgres:5432/septet
  # Docker's default profiles forbid the namespaces that bubblewrap makes. Without those, a seat's commands could
  # read the worker's keys and reach Temporal.
  security_opt: [seccomp=unconfined, 'apparmor=${SEPTET_APPARMOR:-unconfined}', systempaths=unconfined]

# A folder of repositories, for runs that an operator starts inside a worker. No client of the server can name it.
x-repositories: &repositories ${SEPTET_REPOS:-repos}:/repos

services:
  postgres:
    image: postgres:16
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: septet
      POSTGRES_PASSWORD: *password
    ports: ['127.0.0.1:5432:5432']
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      # Over TCP, because the server that initialises the volume answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=septet]
      interval: 2s
      retries: 60

  schema:
    image: temporalio/admin-tools:1.30.1
    depends_on:
      postgres: { condition: service_healthy }
    environment:
      SQL_PASSWORD: *password
    entrypoint: [/bin/sh, -euc]
    command:
      - |
        for pair in temporal:temporal temporal_visibility:visibility; do
          sql="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u septet --db $${pair%:*}"
          $$sql create
          $$sql setup-schema -v 0.0
          $$sql update-schema -d "/etc/temporal/schema/postgresql/v12/$${pair#*:}/versioned"
        done

  migrate:
    build: *build
    command: [migrate]
    depends_on:
      postgres: { condition: service_healthy }
    environment:
      SEPTET_DATABASE_URL: postgresql://septet:${POSTGRES_PASSWORD}@postgres:5432/septet

  roles:
    image: postgres:16
    depends_on:
      schema: { condition: service_completed_successfully }
      migrate: { condition: service_completed_successfully }
    environment: { PGHOST: postgres, PGUSER: septet, PGPASSWORD: *password }
    configs:
      - { source: roles, target: /roles.sql }
    entrypoint:
      - psql
      - --file=/roles.sql
      - --set=temporal_password=${TEMPORAL_DB_PASSWORD:?set TEMPORAL_DB_PASSWORD to letters and digits}
      - --set=server_password=${SERVER_DB_PASSWORD:?set SERVER_DB_PASSWORD to letters and digits}
      - --set=worker_password=${WORKER_DB_PASSWORD:?set WORKER_DB_PASSWORD to letters and digits}

  temporal:
    image: temporalio/server:1.30.1
    restart: unless-stopped
    depends_on:
      roles: { condition: service_completed_successfully }
    environment:
      BIND_ON_IP: 0.0.0.0
      DB: postgres12
      DB_PORT: '5432'
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${TEMPORAL_DB_PASSWORD}
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic.yaml
    configs:
      - { source: temporal, target: /etc/temporal/dynamic.yaml }
    ports: ['127.0.0.1:7233:7233']

  namespace:
    image: temporalio/admin-tools:1.30.1
    depends_on: [temporal]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    entrypoint: [/bin/sh, -euc]
    command:
      - |
        for attempt in $$(seq 60); do
          temporal operator namespace describe --namespace septet && exit
          temporal operator namespace create --namespace septet --retention 30d || sleep 2
        done
        exit 1

  ui:
    image: temporalio/ui:2.52.0
    restart: unless-stopped
    depends_on:
      namespace: { condition: service_completed_successfully }
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: septet
      # The UI is served over plain HTTP, where a browser drops a secure cookie and no signal could be sent.
      TEMPORAL_CSRF_COOKIE_INSECURE: 'true'
    ports: ['127.0.0.1:8233:8080']

  server:
    <<: *septet
    command: [serve, --host, 0.0.0.0, --port, '8080']
    environment:
      <<: *temporal
      SEPTET_DATABASE_URL: postgresql://septet_server:${SERVER_DB_PASSWORD}@postgres:5432/septet
    ports: ['127.0.0.1:8080:8080']
    volumes: ['home-server:/var/lib/septet']
    healthcheck:
      # Every route wants a token. To refuse one, the server has to ask Postgres.
      test:
        - CMD
        - node
        - -e
        - >-
          fetch('http://127.0.0.1:8080/api/me', { headers: { authorization: 'Bearer none' } })
          .then(({ status }) => process.exit(+(status !== 401)))

  # Each worker needs a home of its own, so add one by copying a service and its volume, not with --scale.
  worker-1:
    <<: *worker
    hostname: worker-1
    volumes: ['home-1:/var/lib/septet', *repositories]

  worker-2:
    <<: *worker
    hostname: worker-2
    volumes: ['home-2:/var/lib/septet', *repositories]

configs:
  septet:
    file: config.yaml
  git:
    file: gitconfig
  roles:
    file: roles.sql
  temporal:
    content: |
      system.enableActivityEagerExecution: [{ value: true }]
      history.transferProcessorMaxPollRPS: [{ value: 1000 }]

volumes:
  postgres:
  repos:
  home-server:
  home-1:
  home-2:

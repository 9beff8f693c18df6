# Temporal, its UI, Postgres and two workers on one machine: see docs/operations.md.
# Temporal and its UI ask for no password, so every port is published on loopback only.
name: septet

x-password: &password ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to letters and digits}

x-worker: &worker
  build: { context: ../.., dockerfile: infra/deploy/Dockerfile }
  restart: unless-stopped
  # A worker drains for at most 10 s.
  stop_grace_period: 20s
  depends_on:
    namespace: { condition: service_completed_successfully }
  env_file:
    - { path: keys.env, required: false }
  environment:
    TEMPORAL_ADDRESS: temporal:7233
    TEMPORAL_NAMESPACE: septet
    SEPTET_TEMPORAL_UI_URL: http://127.0.0.1:8233
    SEPTET_DATABASE_URL: postgresql://septet:${POSTGRES_PASSWORD}@postgres:5432/septet
  configs:
    - { source: septet, target: /var/lib/septet/config.yaml }
  # Docker's default profiles forbid the namespaces that bubblewrap makes. Without those, a seat's commands could
  # read the worker's keys and reach Temporal.
  security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
  cap_drop: [ALL]

x-repositories: &repositories ${SEPTET_REPOS:?set SEPTET_REPOS to the folder that holds your repositories}:/repos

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

  temporal:
    image: temporalio/server:1.30.1
    restart: unless-stopped
    depends_on:
      schema: { condition: service_completed_successfully }
    environment:
      BIND_ON_IP: 0.0.0.0
      DB: postgres12
      DB_PORT: '5432'
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: septet
      POSTGRES_PWD: *password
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
  temporal:
    content: |
      system.enableActivityEagerExecution: [{ value: true }]
      history.transferProcessorMaxPollRPS: [{ value: 1000 }]

volumes:
  postgres:
  home-1:
  home-2:

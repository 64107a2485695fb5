# PostgreSQL, Temporal and two replicas of the Rouse worker. See docs/operate/guide.md.
# It needs Compose 2.23.1 or later, for the config that is written out below.
# Only the replicas' API is published, and it takes a token. Temporal has no login, so it is not.
name: rouse

x-database-password: &database-password ${POSTGRES_PASSWORD:?put it in .env, as docs/operate/guide.md shows}
x-store-password: &store-password ${ROUSE_STORE_PASSWORD:?put it in .env, as docs/operate/guide.md shows}

configs:
  # Every replica has this config. After an edit, run `docker compose up --detach --force-recreate worker worker-2`.
  rouse:
    content: |
      store: postgres://rouse@postgres/rouse?sslmode=disable&pool_max_conns=8
      api:
        tokens: ["${ROUSE_TOKEN:?put it in .env, as docs/operate/guide.md shows}"]
      # Where your app takes Rouse's calls. One on this machine is at http://host.docker.internal:PORT.
      app: {url: "${ROUSE_APP_URL:-}", secret: "${ROUSE_SECRET:-}"}
      fleet:
        queues: [rouse]
        search_attributes: true
        # The programs that a task may run. "*" allows any.
        allow: [echo, sleep]
        # The addresses that a result may be applied to.
        addresses: []
      # Every notice goes to the inbox. Add a webhook here to be told of each.
      notify: []

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 12
  start_period: 30s

x-setup: &setup
  <<: *confined
  image: temporalio/admin-tools:1.32.1
  user: "1000"
  restart: on-failure:5
  volumes: ["./deploy/temporal:/setup:ro"]

x-replica: &replica
  <<: *confined
  build: .
  user: "10001"
  restart: unless-stopped
  # A replica that is told to stop lets its applies end, and an apply may take 10 minutes.
  stop_grace_period: 11m
  environment:
    TEMPORAL_ADDRESS: temporal:7233
    # The worker gives this to no job.
    PGPASSWORD: *store-password
  configs: [{ source: rouse, target: /etc/rouse/config.yaml }]
  networks: [default, database]
  extra_hosts: ["host.docker.internal:host-gateway"]
  healthcheck:
    <<: *health
    test: [CMD, wget, -qO, /dev/null, "http://127.0.0.1:9464/healthz"]
  depends_on:
    namespace: { condition: service_completed_successfully }
    store: { condition: service_completed_successfully }

services:
  postgres:
    <<: *confined
    image: postgres:16.15
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: *database-password
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      <<: *health
      # Over TCP, since the image's first start serves the socket before it is ready.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, temporal]

  store:
    <<: *confined
    image: postgres:16.15
    user: postgres
    restart: on-failure:5
    command: [psql, --no-psqlrc, --file, /setup/store.sql]
    environment:
      PGHOST: postgres
      PGUSER: temporal
      PGDATABASE: postgres
      PGPASSWORD: *database-password
      ROUSE_STORE_PASSWORD: *store-password
    volumes: ["./deploy/postgres:/setup:ro"]
    networks: [database]
    depends_on:
      postgres: { condition: service_healthy }

  schema:
    <<: *setup
    command: [sh, /setup/schema.sh]
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: "5432"
      SQL_USER: temporal
      SQL_PASSWORD: *database-password
    networks: [database]
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    <<: *confined
    image: temporalio/server:1.32.1
    user: "1000"
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *database-password
      # PostgreSQL takes 100 connections. Each of Temporal's four services has both of these pools,
      # which makes 56, and each replica needs 11.
      SQL_MAX_CONNS: "10"
      SQL_MAX_IDLE_CONNS: "10"
      SQL_VIS_MAX_CONNS: "4"
      SQL_VIS_MAX_IDLE_CONNS: "4"
      BIND_ON_IP: 0.0.0.0
      TEMPORAL_BROADCAST_ADDRESS: 127.0.0.1
      DYNAMIC_CONFIG_FILE_PATH: /setup/dynamic.yaml
    volumes: ["./deploy/temporal:/setup:ro"]
    networks: [default, database]
    healthcheck:
      <<: *health
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
    depends_on:
      schema: { condition: service_completed_successfully }

  namespace:
    <<: *setup
    command: [sh, /setup/namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    depends_on:
      temporal: { condition: service_healthy }

  # Each replica has a state directory of its own, for the commands that it runs.
  worker:
    <<: *replica
    volumes: ["rouse:/var/lib/rouse"]
    ports: ["127.0.0.1:9464:9464"]

  worker-2:
    <<: *replica
    volumes: ["rouse-2:/var/lib/rouse"]
    ports: ["127.0.0.1:9465:9464"]

networks:
  database: { internal: true }

volumes:
  postgres:
  rouse:
  rouse-2:

# PostgreSQL, Temporal, its Web UI and one Rouse worker. See docs/fleet.md.
# Temporal asks for no login here, so every port is on loopback.
name: rouse

x-database-password: &database-password ${POSTGRES_PASSWORD:-temporal}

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
      BIND_ON_IP: 0.0.0.0
      TEMPORAL_BROADCAST_ADDRESS: 127.0.0.1
      DYNAMIC_CONFIG_FILE_PATH: /setup/dynamic.yaml
    volumes: ["./deploy/temporal:/setup:ro"]
    ports: ["127.0.0.1:7233:7233"]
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

  ui:
    <<: *confined
    image: temporalio/ui:2.54.1
    # This UI checks no Host header, so a web page could read it by DNS rebinding.
    # It starts only with `--profile ui`, and cannot change anything.
    profiles: [ui]
    user: "1000"
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DISABLE_WRITE_ACTIONS: "true"
    ports: ["127.0.0.1:8233:8080"]
    healthcheck:
      <<: *health
      test: [CMD, nc, -z, 127.0.0.1, "8080"]
    depends_on:
      temporal: { condition: service_healthy }

  worker:
    <<: *confined
    build: .
    user: "10001"
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    volumes:
      - rouse:/var/lib/rouse
      - ./deploy/rouse:/etc/rouse:ro
    ports: ["127.0.0.1:9464:9464"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -qO, /dev/null, "http://127.0.0.1:9464/healthz"]
    depends_on:
      namespace: { condition: service_completed_successfully }

networks:
  # Jobs run in the worker's container, which has no way to the database.
  database: { internal: true }

volumes:
  postgres:
  rouse:

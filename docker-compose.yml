# Holdpoint on its own PostgreSQL and Temporal. See docs/deploy.md.
#
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env
#   docker compose up --build
#
# Ports are published on loopback only.
name: holdpoint

services:
  holdpoint:
    build: .
    restart: unless-stopped
    stop_grace_period: 90s # past --drain, so that running calls finish
    init: true # reaps what stdio tool servers leave behind
    environment:
      HOLDPOINT_PUBLIC_URL: ${HOLDPOINT_PUBLIC_URL:-http://127.0.0.1:8080}
      HOLDPOINT_DATABASE_URL: postgres://holdpoint:${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in .env}@postgres/holdpoint?sslmode=disable
      HOLDPOINT_TEMPORAL_ADDRESS: temporal:7233
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["holdpoint:/var/lib/holdpoint"] # holds the encryption key
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      temporal: {condition: service_healthy}

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: holdpoint
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, holdpoint]
      interval: 2s
      retries: 60

  temporal:
    image: temporalio/auto-setup:1.29.1
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: holdpoint
      POSTGRES_PWD: ${POSTGRES_PASSWORD}
      DEFAULT_NAMESPACE: holdpoint
      DEFAULT_NAMESPACE_RETENTION: 720h
      SKIP_ADD_CUSTOM_SEARCH_ATTRIBUTES: "true"
    healthcheck:
      test: [CMD, temporal, operator, namespace, describe, --namespace, holdpoint, --address, "temporal:7233"]
      interval: 3s
      retries: 60
    depends_on:
      postgres: {condition: service_healthy}

  # This one has no sign-in, so it cannot change anything. Admins get the full
  # UI from Holdpoint itself, at /temporal/.
  temporal-ui:
    image: temporalio/ui:2.55.0
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: holdpoint
      TEMPORAL_DISABLE_WRITE_ACTIONS: "true"
    ports: ["127.0.0.1:8233:8080"]
    depends_on:
      temporal: {condition: service_healthy}

volumes:
  holdpoint:
  postgres:

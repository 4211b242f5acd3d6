# A lab's Argumark. docs/deployment.md says what to put in .env, and how to add HTTPS.
name: argumark

x-argumark: &argumark
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Every setting in .env reaches the containers, but for those that are fixed below.
  env_file:
    - path: .env
      required: false
  environment:
    ARGUMARK_HOME: /data
    HF_HOME: /data/hub
    DATABASE_URL: postgres://argumark:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/argumark
    REDIS_URL: redis://redis:6379/0
    ARGUMARK_URL: ${ARGUMARK_URL:-http://localhost:8000}
    ARGUMARK_OIDC_ISSUER: ${ARGUMARK_OIDC_ISSUER:-}
    ARGUMARK_OIDC_CLIENT_ID: ${ARGUMARK_OIDC_CLIENT_ID:-}
    ARGUMARK_OIDC_CLIENT_SECRET: ${ARGUMARK_OIDC_CLIENT_SECRET:-}
    ARGUMARK_OIDC_NAME: ${ARGUMARK_OIDC_NAME:-}
    ARGUMARK_PASSWORDS: ${ARGUMARK_PASSWORDS:-}
  volumes:
    - data:/data
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-often: &often
  interval: 20s
  timeout: 15s
  retries: 3
  start_period: 60s

services:
  web:
    <<: *argumark
    command: [argumark, web, --host, 0.0.0.0, --port, "8000"]
    ports:
      # Loopback only: the HTTPS proxy on this host is the way in.
      - 127.0.0.1:8000:8000
    healthcheck:
      <<: *often
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/healthz")

  data-worker:
    <<: *argumark
    command: [argumark, worker, --lane, data]
    healthcheck:
      <<: *often
      test: [CMD, argumark, status, --require-worker]

  machine-worker:
    <<: *argumark
    command: [argumark, worker, --lane, machine]
    healthcheck:
      <<: *often
      test: [CMD, argumark, status, --require-worker]

  # Only a site with an LLM needs it: set COMPOSE_PROFILES=llm in .env.
  llm-worker:
    <<: *argumark
    profiles: [llm]
    command: [argumark, worker, --lane, llm]
    healthcheck:
      <<: *often
      test: [CMD, argumark, status, --require-worker]

  postgres:
    image: postgres:17
    user: postgres
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: argumark
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *often
      interval: 5s
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, argumark]

  # It holds only wake-up calls, which the workers repeat, so it needs no volume.
  redis:
    image: redis:7.2
    user: redis
    restart: unless-stopped
    command: [redis-server, --port, "6379", --save, ""]
    healthcheck:
      <<: *often
      interval: 5s
      test: [CMD, redis-cli, -p, "6379", ping]

volumes:
  data:
  postgres:

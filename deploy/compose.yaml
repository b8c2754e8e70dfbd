# Bookwheel on PostgreSQL and Redis, for a TLS proxy on the same host. Copy bookwheel.env to .env and fill it in.
name: bookwheel

x-bookwheel: &bookwheel
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    BOOKWHEEL_SECRET_KEY: ${BOOKWHEEL_SECRET_KEY:?set it in .env}
    DATABASE_URL: postgres://bookwheel:${POSTGRES_PASSWORD:?set it in .env}@postgres/bookwheel
    REDIS_URL: redis://redis:6379/0
  volumes: [text-model:/text-model]
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_started}

services:
  migrate:
    <<: *bookwheel
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
  web:
    <<: *bookwheel
    command: [web, --host=0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://localhost:8000/healthz')"]
      start_period: 30s
  quick:
    <<: *bookwheel
    command: [worker, quick]
  slow:
    <<: *bookwheel
    command: [worker, slow]
  scheduler:
    <<: *bookwheel
    command: [scheduler]
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: bookwheel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=bookwheel]
      interval: 5s
      retries: 12
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]

volumes:
  postgres:
  text-model:

# One server behind a TLS proxy. Settings go into .env; see docs/install.md.
name: cyclades

x-cyclades: &cyclades
  build: .
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 20s
  env_file: .env
  environment:
    CYCLADES_URL: https://${CYCLADES_HOST:?Set CYCLADES_HOST in .env}
    CYCLADES_PROXIES: 1
    CYCLADES_SECRET_KEY: ${CYCLADES_SECRET_KEY:?Set CYCLADES_SECRET_KEY in .env}
    DATABASE_URL: postgres://cyclades:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres/cyclades
    REDIS_URL: redis://redis:6379/0
  volumes: ["data:/data", "backups:/backups"]
  networks: [inside, outside]
  depends_on:
    upgrade: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-checked: &checked
  interval: 15s
  timeout: 10s
  retries: 4
  start_period: 60s

services:
  # Backs up and migrates if the data is older than the image, then ends.
  upgrade:
    <<: *cyclades
    command: [upgrade]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *cyclades
    command: [web, --host, 0.0.0.0]
    healthcheck:
      <<: *checked
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]

  worker:
    <<: *cyclades
    command: [worker, short]
    healthcheck:
      <<: *checked
      test: find worker-short.alive -mmin -1 | grep -q .

  long-worker:
    <<: *cyclades
    command: [worker, long]
    healthcheck:
      <<: *checked
      test: find worker-long.alive -mmin -1 | grep -q .

  scheduler:
    <<: *cyclades
    command: [scheduler]
    healthcheck:
      <<: *checked
      test: find scheduler.alive -mmin -1 | grep -q .

  postgres:
    image: postgres:15-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: cyclades
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [inside]
    healthcheck:
      <<: *checked
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, cyclades]

  # It carries only job ids, which are sent again if lost, so it keeps nothing.
  redis:
    image: redis:7-alpine
    restart: unless-stopped
    command: [redis-server, --save, ""]
    networks: [inside]
    healthcheck:
      <<: *checked
      test: [CMD, redis-cli, ping]

  opensearch:
    profiles: [opensearch]
    image: opensearchproject/opensearch:3.5.0
    restart: unless-stopped
    environment:
      discovery.type: single-node
      OPENSEARCH_JAVA_OPTS: -Xms1g -Xmx1g
      # Only the portal's own containers can reach it.
      DISABLE_SECURITY_PLUGIN: "true"
      DISABLE_INSTALL_DEMO_CONFIG: "true"
    volumes: ["opensearch:/usr/share/opensearch/data"]
    networks: [inside]
    healthcheck:
      <<: *checked
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9200/_cluster/health"]

  proxy:
    image: caddy:2-alpine
    restart: unless-stopped
    environment:
      CYCLADES_HOST: ${CYCLADES_HOST:?Set CYCLADES_HOST in .env}
    ports: ["80:80", "443:443"]
    volumes: ["./deploy/Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    networks: [outside]
    depends_on:
      web: {condition: service_healthy}
    healthcheck:
      <<: *checked
      test: [CMD, nc, -z, 127.0.0.1, "443"]

networks:
  inside: {internal: true}
  outside:

volumes:
  data:
  backups:
  postgres:
  opensearch:
  certificates:

# A master and three workers. docs/containers.md has the variables and the commands.
#
#     docker compose up -d --wait
#     docker compose run --rm client weft node list

x-weft: &weft
  image: ${WEFT_IMAGE:-weft:local}
  pull_policy: never
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-health: &health
  interval: 2s
  timeout: 5s
  retries: 5
  start_period: 30s

services:
  master:
    <<: *weft
    build:
      context: .
      dockerfile: conf/container/Dockerfile
      args:
        BASE: ${WEFT_BASE:-debian:12-slim}
    # The status pages are plain HTTP, as their port is published on loopback only.
    command: >-
      start-master --status 0.0.0.0:8088 --status-tls off
      --status-url http://127.0.0.1:${WEFT_STATUS_PORT:-8088}
    ports:
      - 127.0.0.1:${WEFT_PORT:-8032}:8032
      - 127.0.0.1:${WEFT_STATUS_PORT:-8088}:8088
    volumes:
      - secret:/var/lib/weft/secret
      - state:/var/lib/weft/state
      - data:/data
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, --noproxy, "*", "http://127.0.0.1:8088/healthz"]
    restart: unless-stopped

  # Runs once at each start, and gives the workers their token.
  enrolment:
    <<: *weft
    command: start-enrolment
    volumes:
      - secret:/var/lib/weft/secret:ro
      - worker-token:/var/lib/weft/worker-token
    depends_on:
      master: {condition: service_healthy}

  worker:
    <<: *weft
    command: weft worker --scratch /var/lib/weft/scratch --listen 0.0.0.0:8042
    environment:
      WEFT_SECRET_FILE: /var/lib/weft/worker-token/token
    # Docker gives capabilities to uid 0 alone. These three run each job as its user.
    user: 0:weft-worker
    cap_add: [SETUID, SETGID, KILL]
    read_only: true
    tmpfs: ["/tmp:exec,mode=1777"]
    volumes:
      - worker-token:/var/lib/weft/worker-token:ro
      - data:/data
      - /var/lib/weft/scratch
    # A worker offers what these allow: a slot for each core, and all of the memory.
    deploy:
      replicas: ${WEFT_WORKERS:-3}
      resources:
        limits:
          cpus: "${WEFT_WORKER_CPUS:-1}"
          memory: ${WEFT_WORKER_MEMORY:-2g}
    # Any answer will do: the worker's key is not one that curl could check.
    healthcheck:
      <<: *health
      test: [CMD, curl, -ksS, --noproxy, "*", "https://127.0.0.1:8042/"]
    depends_on:
      enrolment: {condition: service_completed_successfully}
    # SIGTERM lets running work finish. A drained worker exits with 0, and stays down.
    stop_grace_period: ${WEFT_DRAIN_TIME:-10m}
    restart: on-failure

  # For `docker compose run`: an operator's shell, in the shared volume.
  client:
    <<: *weft
    profiles: [client]
    environment:
      HOME: /tmp
      AWS_CONFIG_FILE: /var/lib/weft/s3-keys/config
      AWS_SHARED_CREDENTIALS_FILE: /var/lib/weft/s3-keys/credentials
    volumes:
      - secret:/var/lib/weft/secret:ro
      - s3-keys:/var/lib/weft/s3-keys:ro
      - data:/data
    depends_on:
      master: {condition: service_healthy}

  # With --profile s3: an object store that has the bucket s3://weft.
  s3-keys:
    <<: *weft
    profiles: [s3]
    command: start-s3-keys
    volumes:
      - s3-keys:/var/lib/weft/s3-keys
      - s3-data:/var/lib/weft/s3-data

  minio:
    <<: *weft
    profiles: [s3]
    image: ${MINIO_IMAGE:-minio/minio}
    pull_policy: missing
    user: "8032:8032"
    entrypoint: [minio, server, /s3-data, --address, ":9000", --certs-dir, /tmp/certs]
    environment:
      HOME: /tmp
      MINIO_ROOT_USER_FILE: /s3-keys/user
      MINIO_ROOT_PASSWORD_FILE: /s3-keys/password
      MINIO_UPDATE: "off"
      MINIO_BROWSER: "off"
    tmpfs: ["/tmp:mode=1777"]
    ports:
      - 127.0.0.1:${MINIO_PORT:-9000}:9000
    volumes:
      - s3-keys:/s3-keys:ro
      - s3-data:/s3-data
    depends_on:
      s3-keys: {condition: service_completed_successfully}
    restart: unless-stopped

volumes:
  secret:
  state:
  worker-token:
  data:
  s3-keys:
  s3-data:

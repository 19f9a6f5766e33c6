# Copy .env.example to .env, fill it in, then: docker compose up --detach --build
name: browser-mcp

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

services:
  browser-mcp:
    <<: *service
    build: .
    env_file: .env
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - data:/data
    shm_size: 1gb
    # Time to save every user's logins.
    stop_grace_period: 30s
    cap_drop:
      - ALL
    # Docker's defaults forbid the namespaces and mounts that the browsers' own sandboxes are made of.
    security_opt:
      - no-new-privileges:true
      - seccomp=./deploy/seccomp.json
      - apparmor=${APPARMOR_PROFILE:-unconfined}
      - systempaths=unconfined

  caddy:
    <<: *service
    profiles:
      - https
    image: caddy:2
    environment:
      DOMAIN: ${DOMAIN:-localhost}
    ports:
      - 80:80
      - 443:443
      - 443:443/udp
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on:
      - browser-mcp

volumes:
  data:
  certificates:

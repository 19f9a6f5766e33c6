# The remote server with all three engines. docs/deploy.md says how to run it.

FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --locked --release && cp target/release/browser-mcp /usr/local/bin/

FROM node:24-trixie-slim AS axe-core
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --omit=dev --ignore-scripts

FROM debian:trixie-slim
# A new value keeps the build from reusing a cached layer with old browsers. deploy/update.sh passes the time.
ARG PACKAGES_AS_OF
# No version is pinned: browsers need their security updates, and Debian drops the older builds.
# hadolint ignore=DL3008
RUN export DEBIAN_FRONTEND=noninteractive \
    && apt-get update \
    && apt-get upgrade -y --with-new-pkgs --no-install-recommends \
    && apt-get install -y --no-install-recommends \
        chromium firefox-esr webkitgtk-webdriver xvfb \
        fonts-dejavu-core fonts-liberation fonts-noto-cjk fonts-noto-color-emoji \
        ca-certificates curl tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home browser \
    && install -d -o browser -g browser -m 700 /data
COPY deploy/outdated-packages /usr/local/bin/
COPY --from=build /usr/local/bin/browser-mcp /usr/local/bin/
COPY --from=axe-core /source/node_modules/axe-core/axe.min.js /source/node_modules/axe-core/LICENSE* /usr/local/share/browser-mcp/axe-core/

USER 10001:10001
WORKDIR /data
VOLUME /data
ENV BROWSER_MCP_HOST=0.0.0.0 BROWSER_MCP_PORT=3000 BROWSER_MCP_DATA_DIR=/data
EXPOSE 3000
HEALTHCHECK --interval=15s --timeout=5s --start-period=15s \
    CMD ["sh", "-c", "curl -fsS --noproxy '*' http://127.0.0.1:$BROWSER_MCP_PORT/healthz"]
# tini reaps the helper processes that browsers orphan.
ENTRYPOINT ["tini", "--"]
CMD ["browser-mcp", "--http"]

# The image of the server and the workers. From the repository's root: docker build -f infra/deploy/Dockerfile -t septet .
# Temporal's native module needs glibc, so the base cannot be Alpine.
FROM node:22-bookworm-slim AS build
WORKDIR /opt/septet
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

# Seats and the gate build with what is installed here. Extend this image with your projects' toolchains.
FROM node:22-bookworm-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates git openssh-client procps tini \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node -m 700 /var/lib/septet
COPY --from=build /opt/septet/package.json /opt/septet/
COPY --from=build /opt/septet/node_modules /opt/septet/node_modules
COPY --from=build /opt/septet/dist /opt/septet/dist
RUN ln -s /opt/septet/dist/client/cli/main.js /usr/local/bin/septet

USER node
ENV SEPTET_HOME=/var/lib/septet SEPTET_WORKER_LISTEN=0.0.0.0:9464
VOLUME /var/lib/septet
EXPOSE 9464
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:9464/health').then((answer) => process.exit(answer.ok ? 0 : 1))"]
# Supervisors are detached from the worker, so something must reap them.
ENTRYPOINT ["tini", "--", "septet"]
CMD ["worker"]

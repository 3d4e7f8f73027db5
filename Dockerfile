# A node that keeps its data in /var/lib/cassandra, with `cqlsh` and `nodetool` beside it. See docs/install.md.
FROM node:22-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
COPY --from=build /source/package.json /source/LICENSE /opt/cenotaph/
COPY --from=build /source/node_modules /opt/cenotaph/node_modules
COPY --from=build /source/dist /opt/cenotaph/dist
COPY --from=build /source/packaging/bin /usr/local/bin
RUN ln -s /opt/cenotaph/dist/cenotaph.js /usr/local/bin/cenotaph \
  && groupadd --system --gid 999 cassandra \
  && useradd --system --uid 999 --gid 999 --home-dir /var/lib/cassandra cassandra \
  && install -d -o cassandra -g cassandra /var/lib/cassandra
USER 999:999
WORKDIR /var/lib/cassandra
VOLUME /var/lib/cassandra
EXPOSE 9042
ENTRYPOINT ["container-entry"]

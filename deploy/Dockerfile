# zkhavoc with ZooKeeper beside it, for --backend local. From the checkout:
#
#   CGO_ENABLED=0 make build && docker build -f deploy/Dockerfile -t zkhavoc bin
ARG BASE=debian:bookworm-slim
FROM ${BASE}
RUN apt-get update \
 && apt-get install -y --no-install-recommends zookeeper \
 && rm -rf /var/lib/apt/lists/*
COPY zkhavoc /usr/local/bin/
USER 65532
ENTRYPOINT ["zkhavoc"]

# Debian's ZooKeeper. The backend supplies the configuration and the command.
ARG BASE=debian:bookworm-slim
FROM ${BASE}
ENV JAVA_HOME=/usr/lib/jvm/default-java
# A base made by images.sh has the packages already. The class archive shortens every start of a server.
RUN if [ ! -e /usr/share/java/zookeeper.jar ]; then \
      apt-get update && \
      apt-get install -y --no-install-recommends libzookeeper-java default-jre-headless && \
      rm -rf /var/lib/apt/lists/*; \
    fi && \
    mkdir -p -m 1777 /tmp && \
    "$JAVA_HOME/bin/java" -Xshare:dump

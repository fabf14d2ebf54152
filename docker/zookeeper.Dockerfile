# Debian's ZooKeeper. The backend supplies the configuration and the command.
ARG BASE=debian:bookworm-slim
FROM ${BASE}
ENV JAVA_HOME=/usr/lib/jvm/default-java
# A base made by images.sh has the packages already.
RUN if [ ! -e /usr/share/java/zookeeper.jar ]; then \
      apt-get update && \
      apt-get install -y --no-install-recommends libzookeeper-java default-jre-headless && \
      rm -rf /var/lib/apt/lists/*; \
    fi && \
    mkdir -p -m 1777 /tmp && \
    "$JAVA_HOME/bin/java" -Xshare:dump
# A server runs for a moment to archive its classes, which makes every later start quicker.
RUN cd "$(mktemp -d)" && echo 1 >myid && \
    printf '%s\n' tickTime=200 initLimit=10 syncLimit=5 "dataDir=$PWD" clientPortAddress=127.0.0.1 clientPort=2181 \
      admin.enableServer=false standaloneEnabled=false server.1=127.0.0.1:2888:3888 >zoo.cfg && \
    { timeout 5 "$JAVA_HOME/bin/java" -XX:+UseSerialGC -XX:ArchiveClassesAtExit=/usr/share/java/zookeeper.jsa \
      -cp /usr/share/java/zookeeper.jar:/usr/share/java/slf4j-simple.jar \
      org.apache.zookeeper.server.quorum.QuorumPeerMain ./zoo.cfg >/dev/null 2>&1; rm -r "$PWD"; }

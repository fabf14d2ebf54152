# Stands in for two images that cannot always be pulled. Like the official
# ZooKeeper image it has a release's layout and a volume; like OpenSearch's it
# runs as a plain user and starts an HTTP server on port 9200.
FROM zkhavoc-zookeeper
COPY notfound /
RUN mkdir -p /apache-zookeeper-3.8.0-bin/lib && cd /usr/share/java && \
    cp zookeeper.jar /apache-zookeeper-3.8.0-bin/lib/zookeeper-3.8.0.jar && \
    cp slf4j-simple.jar /apache-zookeeper-3.8.0-bin/lib/ && rm zookeeper.jar
VOLUME /data
EXPOSE 2181 9200
USER 1000
ENTRYPOINT ["/bin/sh", "-c"]
CMD ["/notfound"]

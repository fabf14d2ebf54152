# Toxiproxy with zkhavoc's toxics. images.sh compiles the binary.
FROM scratch
COPY zkhavoc-proxy /zkhavoc-proxy
USER 65534
ENTRYPOINT ["/zkhavoc-proxy"]

#!/bin/sh
# Builds the images of the docker backend, unless they are up to date.
#
#   docker/images.sh [zookeeper] [proxy]     (default: both)
#
# Where mmdebstrap is installed, the base of the ZooKeeper image comes from the
# host's apt sources and no container registry is needed. Elsewhere it is
# Debian's image. The proxy's image holds one static binary and has no base.
set -eu
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

# current IMAGE DIGEST: was the image built from inputs with this digest?
current() {
	[ "$(docker image inspect -f '{{index .Config.Labels "zkhavoc.source"}}' "$1" 2>/dev/null)" = "$2" ]
}

# build IMAGE DIGEST [ARG...] builds from $work/context, and drops the image it replaces.
build() {
	image=$1 digest=$2
	shift 2
	echo "building $image" >&2
	old=$(docker image ls -q "$image")
	docker build -q --force-rm --label "zkhavoc.source=$digest" -t "$image" "$@" "$work/context" >/dev/null
	[ -z "$old" ] || [ "$old" = "$(docker image ls -q "$image")" ] || docker image rm "$old" >/dev/null 2>&1 || true
	rm -rf "$work/context"
}

# bootstrap IMAGE unpacks ZooKeeper, a JVM and a shell. It runs no package scripts, which saves most of the time.
bootstrap() {
	echo "building $1 from this host's apt sources" >&2
	sources=
	for file in /etc/apt/sources.list /etc/apt/sources.list.d/debian.sources /etc/apt/sources.list.d/ubuntu.sources; do
		[ ! -s "$file" ] || sources="$sources $file"
	done
	# shellcheck disable=SC1091,SC2086
	mmdebstrap --quiet --variant=extract --include=libzookeeper-java,default-jre-headless,dash,coreutils \
		--dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-include=/usr/share/doc/*/copyright' \
		--dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
		--dpkgopt='path-exclude=/usr/share/fonts/*' --dpkgopt='path-exclude=/usr/share/maven-repo/*' \
		--dpkgopt='path-exclude=/usr/lib/*/gconv/*' --dpkgopt='path-exclude=/usr/lib/*/perl*' \
		"$(. /etc/os-release && echo "$VERSION_CODENAME")" "$work/root.tar" $sources
	docker import "$work/root.tar" "$1" >/dev/null
}

zookeeper() {
	digest=$(cksum <docker/zookeeper.Dockerfile)
	! current zkhavoc-zookeeper "$digest" || return 0
	base=debian:bookworm-slim
	if command -v mmdebstrap >/dev/null; then
		base=zkhavoc-base
		[ -n "$(docker image ls -q $base)" ] || bootstrap $base
	fi
	mkdir "$work/context"
	cp docker/zookeeper.Dockerfile "$work/context/Dockerfile"
	build zkhavoc-zookeeper "$digest" --build-arg "BASE=$base"
}

proxy() {
	digest=$(CGO_ENABLED=0 go run -buildvcs=false ./cmd/zkhavoc-proxy -fingerprint)
	! current zkhavoc-proxy "$digest" || return 0
	mkdir "$work/context"
	cp docker/proxy.Dockerfile "$work/context/Dockerfile"
	CGO_ENABLED=0 GOOS=linux GOARCH=$(docker version -f '{{.Server.Arch}}') \
		go build -buildvcs=false -ldflags='-s -w' -o "$work/context/" ./cmd/zkhavoc-proxy
	build zkhavoc-proxy "$digest"
}

[ $# -gt 0 ] || set -- zookeeper proxy
docker version >/dev/null
for name; do
	case $name in
	zookeeper | proxy) "$name" ;;
	*) echo "usage: $0 [zookeeper] [proxy]" >&2 && exit 2 ;;
	esac
done

#!/bin/sh
# Starts CuratorDriver with Debian's Curator, compiling it first if need be:
#
#   zkhavoc run external/lock --driver examples/java/driver.sh
set -eu
here=$(dirname "$0")
jars=/usr/share/java
classpath=$here:$jars/slf4j-simple.jar:$jars/curator-recipes.jar:$jars/jackson-databind.jar:$jars/jackson-core.jar:$jars/jackson-annotations.jar

if [ -z "$(find "$here/CuratorDriver.class" -newer "$here/CuratorDriver.java" 2>/dev/null)" ]; then
  # Another driver may be starting, and must not see half a class.
  build=$(mktemp -d "$here/.build.XXXXXX")
  javac -J-XX:TieredStopAtLevel=1 -proc:none -cp "$classpath" -d "$build" "$here/CuratorDriver.java" >&2 || { rm -r "$build"; exit 1; }
  mv "$build/CuratorDriver.class" "$here"
  rmdir "$build"
fi
exec java -Xmx64m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData \
  -Dorg.slf4j.simpleLogger.defaultLogLevel=warn -Dzookeeper.sasl.client=false -cp "$classpath" CuratorDriver

# Runs one ZooKeeper server, in a container or on the host, under orders that
# come a line at a time on standard input. When the input closes, however the
# harness ended, it kills the server and removes its files.
#
# $1 is the folder of a ZooKeeper release, or empty to look in the usual places.
# The output is the server's log, mixed with the marked lines that say prints.
exec 2>&1 3>&1
trap '' PIPE
say() { echo "#zkhavoc# $*" >&3; }
quit() { say "failed $*" && exit 1; }

java=${JAVA_HOME:+$JAVA_HOME/bin/}java
command -v "$java" >/dev/null || quit "there is no $java"

jars=
if [ -n "$1" ]; then set -- "$1"; else set -- /apache-zookeeper-*-bin /opt/zookeeper /opt/bitnami/zookeeper /usr/share/java; fi
for home; do
	for jar in "$home"/lib/zookeeper-[0-9]*.jar; do
		[ ! -e "$jar" ] || jars="$home/lib/*"
	done
	# Debian's jar names its own dependencies, except for a logger.
	[ ! -e "$home/zookeeper.jar" ] || jars=$home/zookeeper.jar:$home/slf4j-simple.jar
	[ -z "$jars" ] || break
done
[ -n "$jars" ] || quit "there are no ZooKeeper jars in $*"
archive=
[ ! -e "$home/zookeeper.jsa" ] || archive=-XX:SharedArchiveFile=$home/zookeeper.jsa

dir=$(mktemp -d "${TMPDIR:-/tmp}/zkhavoc-server-$$-XXXXXX") || quit "there is no room for the server's data"
signal() { [ ! -s "$dir/pid" ] || { read -r pid <"$dir/pid" && kill "-$1" "$pid"; }; }
trap 'signal KILL; rm -rf "$dir"' EXIT
trap 'exit 1' HUP INT TERM
cd "$dir" || exit

# Releases differ in their logger; each is told to print the same.
pattern='%d{HH:mm:ss.SSS} [%t] %p %c{0} - %m%n'
echo "<configuration><appender name='out' class='ch.qos.logback.core.ConsoleAppender'>
<encoder><pattern>$pattern</pattern></encoder></appender>
<logger name='org.apache.zookeeper.server.NIOServerCnxn' level='WARN'/>
<root level='INFO'><appender-ref ref='out'/></root></configuration>" >logback.xml
echo "log4j.rootLogger=INFO,out
log4j.logger.org.apache.zookeeper.server.NIOServerCnxn=WARN
log4j.appender.out=org.apache.log4j.ConsoleAppender
log4j.appender.out.layout=org.apache.log4j.PatternLayout
log4j.appender.out.layout.ConversionPattern=%d{HH:mm:ss.SSS} [%t] %p %c{1} - %m%n" >log4j.properties
echo "org.slf4j.simpleLogger.log.org.apache.zookeeper.server.NIOServerCnxn=warn
org.slf4j.simpleLogger.showDateTime=true
org.slf4j.simpleLogger.showShortLogName=true
org.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS" >simplelogger.properties

# serve closes its standard output once the server can be signalled.
serve() {
	"$java" -Xmx256m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -XX:+ExitOnOutOfMemoryError \
		-Djava.net.preferIPv4Stack=true -Duser.timezone=UTC -Dzookeeper.jmx.log4j.disable=true \
		${archive:+"$archive"} -cp "$jars:." org.apache.zookeeper.server.quorum.QuorumPeerMain ./zoo.cfg >&3 &
	echo $! >pid || kill -KILL $!
	say started
	exec >&3
	wait $!
	status=$?
	rm -f pid
	say "exited $status"
}

say "ready $PWD"
while read -r order argument; do
	case $order in
	wipe) rm -rf data zoo.cfg && mkdir data && echo "$argument" >data/myid ;;
	set) echo "$argument" >>zoo.cfg ;;
	start) : "$(serve &)" ;;
	kill) signal KILL ;;
	signal) signal "$argument" && say signalled ;;
	esac || quit "could not $order $argument"
done

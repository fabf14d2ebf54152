// Command zkhavoc-proxy is toxiproxy with zkhavoc's toxics, for the docker
// backend's proxy container. It prints a line once it listens, and exits when
// its standard input closes, so that it never outlives the harness.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/zkhavoc/zkhavoc/internal/proxy"
)

func main() {
	addr := flag.String("listen", "127.0.0.1:8474", "address of the API")
	fingerprint := flag.Bool("fingerprint", false, "print the fingerprint of this build and exit")
	flag.Parse()
	if *fingerprint {
		fmt.Println(proxy.Fingerprint())
		return
	}
	server, err := proxy.Listen(proxy.Endpoint{Addr: *addr, Key: os.Getenv(proxy.KeyVariable)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("listening on", server.Endpoint().Addr)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

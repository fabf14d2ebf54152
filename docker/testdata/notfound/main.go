// Command notfound stands in for a document store that has no index.
package main

import (
	"log"
	"net/http"
)

func main() { log.Fatal(http.ListenAndServe("127.0.0.1:9200", http.NotFoundHandler())) }

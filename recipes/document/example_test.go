package document_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/zkhavoc/zkhavoc/recipes/document"
	"github.com/zkhavoc/zkhavoc/sim/docstore"
)

func Example() {
	ctx := context.Background()
	search := httptest.NewServer(docstore.New()) // stands in for OpenSearch
	defer search.Close()

	store, err := document.Open(document.Config{URL: search.URL, Index: "locks"}, "indexer-1")
	if err != nil {
		log.Panic(err)
	}
	defer store.Close(ctx)
	if err := store.CreateIndex(ctx); err != nil {
		log.Panic(err)
	}

	grant, err := store.RLock(ctx, "catalogue")
	if err != nil {
		log.Panic(err)
	}
	_, err = store.TryLock(ctx, "catalogue")
	fmt.Println(err)
	fmt.Println(grant.Unlock(ctx))
	// Output:
	// lock "catalogue": held by another
	// <nil>
}

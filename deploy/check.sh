#!/bin/sh
# Lints the nightly workflow, and decodes the manifests strictly into Kubernetes'
# own types. Those come from a throwaway module, to keep them out of go.mod.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cat >main.go <<'GO'
package main

import (
	"bytes"
	"log"
	"os"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
)

func main() {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(batch.SchemeGroupVersion, &batch.Job{})
	scheme.AddKnownTypes(core.SchemeGroupVersion, &core.PersistentVolumeClaim{})
	decoder := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()
	for _, path := range os.Args[1:] {
		text, err := os.ReadFile(path)
		for document := range bytes.SplitSeq(text, []byte("\n---\n")) {
			if err == nil {
				_, _, err = decoder.Decode(document, nil, nil)
			}
		}
		if err != nil {
			log.Fatalf("%s: %v", path, err)
		}
	}
}
GO
go mod init check
go get k8s.io/api@v0.37.2 k8s.io/apimachinery@v0.37.2
go mod tidy
go run . "$root"/deploy/*.yaml
go run github.com/rhysd/actionlint/cmd/actionlint@v1.7.12 "$root/.github/workflows/nightly.yml"
echo "the workflow and the manifests are valid"

package proxy

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
)

//go:embed anonymizer.go server.go splice.go valve.go
var serverSource embed.FS

// Fingerprint identifies this version of the Server, so that an image that was
// built from another can be told apart.
func Fingerprint() string {
	sum := sha256.New()
	files, _ := serverSource.ReadDir(".")
	for _, file := range files {
		source, _ := serverSource.ReadFile(file.Name())
		sum.Write(source)
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}

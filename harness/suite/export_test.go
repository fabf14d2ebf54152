package suite

import (
	"os"
	"testing/fstest"
)

var (
	SuiteKeys = suiteKeys
	EntryKeys = entryKeys
)

// LoadText reads a suite that can open no other file.
func LoadText(l Loader, text string) (*Definition, error) {
	return l.read("s.yaml", "s.yaml", fstest.MapFS{"s.yaml": {Data: []byte(text)}}.Open)
}

// SwapJournal has the folder write to another file from now on.
func (f *Folder) SwapJournal(other *os.File) error {
	defer func() { f.journal = other }()
	return f.journal.Close()
}

// Command bench serves the benchmarks beside it, which measure zkhavoc check as a
// whole process against Porcupine alone.
//
//	bench generate SHAPE pass|fail      write a history; SHAPE is a registertest.Shape in JSON
//	bench porcupine FILE...             decode each history with a library, and give it to Porcupine
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"olympos.io/encoding/edn"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/registertest"
)

// patience also bounds Porcupine's memory, which grows by about 250 MB a second.
const patience = 15 * time.Second

func main() {
	err := errors.New("usage: bench porcupine FILE..., or bench generate SHAPE pass|fail")
	switch args := os.Args[1:]; {
	case len(args) == 3 && args[0] == "generate":
		err = generate(args[1], args[2] == "fail")
	case len(args) > 1 && args[0] == "porcupine":
		err = nil
		for _, path := range args[1:] {
			err = errors.Join(err, check(path))
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

func generate(description string, broken bool) error {
	var shape registertest.Shape
	if err := json.Unmarshal([]byte(description), &shape); err != nil {
		return err
	}
	h := registertest.Generate(shape, rand.New(rand.NewPCG(1, 0)))
	if broken {
		registertest.Rewind(h)
	}
	return h.Write(os.Stdout)
}

func check(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	read := readJSON
	if filepath.Ext(path) == ".edn" {
		read = readEDN
	}
	events, err := read(bufio.NewReader(file))
	if err != nil {
		return err
	}
	_, err = fmt.Println(registertest.Linearizable(&history.History{Events: events}, patience))
	return err
}

func eventType(name string) history.Type {
	t := history.Invoke
	for t < history.Info && t.String() != name {
		t++
	}
	return t
}

func readJSON(in *bufio.Reader) (events []history.Event, err error) {
	for decoder := json.NewDecoder(in); decoder.More(); {
		var line struct {
			Process history.Process
			Type, F string
			Value   json.RawMessage
			Version *int64
		}
		if err := decoder.Decode(&line); err != nil {
			return nil, err
		}
		e := history.Event{Process: line.Process, Type: eventType(line.Type), F: line.F, Value: value(line.Value)}
		if line.Version != nil {
			e.Version, e.HasVersion = *line.Version, true
		}
		events = append(events, e)
	}
	return events, nil
}

func readEDN(in *bufio.Reader) (events []history.Event, err error) {
	var entries []struct {
		Process, Value any
		Type, F        edn.Keyword
	}
	if err := edn.NewDecoder(in).Decode(&entries); err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if process, client := entry.Process.(int64); client {
			text, err := json.Marshal(entry.Value)
			if err != nil {
				return nil, err
			}
			events = append(events, history.Event{Process: history.Process(process), Type: eventType(string(entry.Type)), F: string(entry.F), Value: value(text)})
		}
	}
	return events, nil
}

func value(text []byte) history.Value {
	if string(text) == "null" {
		return history.Null
	}
	return history.Value(text)
}

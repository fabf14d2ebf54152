package harness

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/zkhavoc/zkhavoc/history"
)

// ResultsFile has a line for each run of a sweep, in the order of its seeds.
const ResultsFile = "results.jsonl"

// maxStoredBytes bounds a result, or any other JSON file that a run leaves.
const maxStoredBytes = 64 << 20

// WriteJSON saves a value so that the file is either whole or as it was.
func WriteJSON[T any](path string, value *T) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	partial := path + ".partial"
	if err := os.WriteFile(partial, append(text, '\n'), 0o666); err != nil {
		return errors.Join(err, os.Remove(partial))
	}
	return os.Rename(partial, path)
}

// ReadJSON reads a stored file, such as a result or a comparison.
func ReadJSON[T any](path string) (*T, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(withoutBOM(file), maxStoredBytes))
	if err != nil {
		return nil, err
	}
	return decode[T](path, 1, text)
}

// ReadResults calls each with every result of a sweep or a suite. A last line
// that a crash cut off is no result, and is passed over.
func ReadResults[T history.Result | history.SuiteRun](path string, each func(*T) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines, unfinished := bufio.NewScanner(withoutBOM(file)), false
	lines.Buffer(nil, maxStoredBytes)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		unfinished = atEOF && !bytes.Contains(data, []byte("\n"))
		return bufio.ScanLines(data, atEOF)
	})
	for n := 1; lines.Scan(); n++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 || unfinished && !json.Valid(lines.Bytes()) {
			continue
		}
		result, err := decode[T](path, n, lines.Bytes())
		if err == nil {
			err = each(result)
		}
		if err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func withoutBOM(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// decode reads text, which begins on the given line of a file.
func decode[T any](path string, line int, text []byte) (*T, error) {
	var head struct {
		Format int `json:"zkhavoc"`
	}
	value := new(T)
	err := json.Unmarshal(text, &head)
	switch {
	case err != nil:
	case head.Format == 0:
		err = errors.New(`not one of zkhavoc's files: it has no "zkhavoc" field`)
	default:
		if err = history.CheckFormat("file", head.Format); err == nil {
			err = json.Unmarshal(text, value)
		}
	}
	if err == nil {
		return value, nil
	}
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mismatch.Offset
	}
	return nil, fmt.Errorf("%s:%d: %w", path, line+bytes.Count(text[:max(0, offset-1)], []byte("\n")), err)
}

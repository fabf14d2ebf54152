package docstore_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zkhavoc/zkhavoc/sim/docstore"
)

type exchange struct {
	Case, Step, Method, Path string
	Body, Response           json.RawMessage
	Status                   int
}

func send(store http.Handler, method, path, body string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	store.ServeHTTP(w, httptest.NewRequest(method, path, strings.NewReader(body)))
	return w
}

var uuid = regexp.MustCompile(`(["/])[\w-]{22}(["\]])`)

// decoded parses a response, without the index's random id.
func decoded(t *testing.T, response string) (value any) {
	t.Helper()
	response = uuid.ReplaceAllStringFunc(response, func(id string) string {
		if strings.Contains(id, "lock-") || strings.HasSuffix(id, `exception"`) {
			return id
		}
		return id[:1] + "uuid" + id[len(id)-1:]
	})
	if err := json.Unmarshal([]byte(response), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// standIn does what a script did, with a plain write, so that the exchanges after
// it meet the same state. The source is the one that the next read shows.
func standIn(store http.Handler, e exchange, later []exchange) {
	var outcome struct{ Result string }
	_ = json.Unmarshal(e.Response, &outcome)
	path := strings.Replace(e.Path, "_update", "_doc", 1)
	switch outcome.Result {
	case "deleted":
		send(store, "DELETE", path, "")
	case "created", "updated":
		read := struct {
			Source json.RawMessage `json:"_source"`
		}{[]byte("{}")}
		for _, next := range later {
			if next.Method == "GET" && next.Path == path {
				_ = json.Unmarshal(next.Response, &read)
				break
			}
		}
		send(store, "PUT", path, string(read.Source))
	}
}

func TestAnswersAsOpenSearchDid(t *testing.T) {
	recorded, err := os.ReadFile("testdata/opensearch-exchanges.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var exchanges []exchange
	for line := range strings.Lines(string(recorded)) {
		var e exchange
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatal(err)
		}
		exchanges = append(exchanges, e)
	}
	synctest.Test(t, func(t *testing.T) {
		store, compared := docstore.New(), 0
		for i, e := range exchanges {
			if strings.HasSuffix(e.Step, "after-3s") {
				time.Sleep(3 * time.Second)
			}
			if strings.Contains(string(e.Body), `"script"`) {
				standIn(store, e, exchanges[i:])
				continue
			}
			got := send(store, e.Method, e.Path, strings.TrimPrefix(string(e.Body), "null"))
			if got.Code != e.Status || !reflect.DeepEqual(decoded(t, got.Body.String()), decoded(t, string(e.Response))) {
				t.Errorf("%s, %s:\n got %d %s\nwant %d %s", e.Case, e.Step, got.Code, got.Body, e.Status, e.Response)
			}
			compared++
		}
		if compared < 90 {
			t.Errorf("compared only %d exchanges", compared)
		}
		t.Logf("compared %d of %d", compared, len(exchanges))
	})
}

func TestRefusesMalformedRequestsAndKeepsTheDocument(t *testing.T) {
	store := docstore.New()
	send(store, "PUT", "/locks/_doc/a%2Fb", `{"n":1}`)
	for _, bad := range [][3]string{
		{"PUT", "/Upper", ""},
		{"PUT", "/other", "{"},
		{"PUT", "/locks/_doc/a%2Fb", "[1]"},
		{"PUT", "/locks/_doc/a%2Fb", `{"n":"` + strings.Repeat("x", 1<<20) + `"}`},
		{"PUT", "/locks/_doc/a%2Fb?if_seq_no=x&if_primary_term=1", "{}"},
		{"DELETE", "/locks/_doc/a%2Fb?if_primary_term=1", ""},
		{"POST", "/locks/_update/a%2Fb", "{}"},
	} {
		if got := send(store, bad[0], bad[1], bad[2]); got.Code != http.StatusBadRequest {
			t.Errorf("%s %s: %d %s", bad[0], bad[1], got.Code, got.Body)
		}
	}
	if got := send(store, "GET", "/locks/_doc/a%2Fb", "").Body.String(); !strings.Contains(got, `"_source":{"n":1}`) {
		t.Errorf("the document is now %s", got)
	}
}

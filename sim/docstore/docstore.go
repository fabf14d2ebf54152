// Package docstore is the small part of Elasticsearch and OpenSearch that a lock
// needs: indices of one shard, and documents that are read, created, replaced and
// deleted, conditionally or not. It runs no scripts and no searches.
//
// Its answers are tested against exchanges recorded from OpenSearch 3.5.0.
package docstore

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

const maxBody = 1 << 20

// Store is an http.Handler. It starts no goroutine and never waits.
type Store struct {
	routes *http.ServeMux

	mu      sync.Mutex
	indices map[string]*index
	created int // indices, ever
}

// New returns a Store without indices.
func New() *Store {
	s := &Store{routes: http.NewServeMux(), indices: map[string]*index{}}
	s.route("PUT /{index}", s.createIndex)
	s.route("DELETE /{index}", s.existing(s.deleteIndex))
	s.route("GET /{index}/_doc/{id}", s.existing((*index).get))
	s.route("DELETE /{index}/_doc/{id}", s.existing((*index).delete))
	for _, method := range []string{"PUT", "POST"} {
		s.route(method+" /{index}/_doc/{id}", s.madeOnDemand((*index).put))
		s.route(method+" /{index}/_create/{id}", s.madeOnDemand((*index).create))
	}
	s.route("/", func(r request) reply {
		return reply{http.StatusBadRequest, fields{"error": fmt.Sprintf("no handler found for uri [%s] and method [%s]", r.URL.RequestURI(), r.Method)}}
	})
	return s
}

func (s *Store) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.routes.ServeHTTP(w, r) }

type request struct {
	*http.Request
	body []byte
}

type fields map[string]any

type reply struct {
	status int
	body   fields
}

func (s *Store) route(pattern string, answer func(request) reply) {
	s.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		var result reply
		if body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody)); err != nil {
			result = failure(http.StatusBadRequest, "parse_exception", err.Error(), fields{})
		} else {
			s.mu.Lock()
			result = answer(request{r, body})
			s.mu.Unlock()
		}
		w.Header().Set("Content-Type", "application/json; charset=UTF-8")
		w.WriteHeader(result.status)
		_ = json.NewEncoder(w).Encode(result.body) // the client may be gone
	})
}

func failure(status int, kind, reason string, cause fields) reply {
	cause["type"], cause["reason"] = kind, reason
	whole := fields{"root_cause": []fields{cause}}
	for name, value := range cause {
		whole[name] = value
	}
	return reply{status, fields{"error": whole, "status": status}}
}

func (s *Store) existing(answer func(*index, request) reply) func(request) reply {
	return func(r request) reply {
		name := r.PathValue("index")
		if ix := s.indices[name]; ix != nil {
			return answer(ix, r)
		}
		return failure(http.StatusNotFound, "index_not_found_exception", "no such index ["+name+"]",
			fields{"index": name, "resource.id": name, "resource.type": "index_expression", "index_uuid": "_na_"})
	}
}

func (s *Store) madeOnDemand(answer func(*index, request) reply) func(request) reply {
	return func(r request) reply {
		name := r.PathValue("index")
		if s.indices[name] == nil {
			if made := s.createIndex(request{Request: r.Request}); made.status != http.StatusOK {
				return made
			}
		}
		return answer(s.indices[name], r)
	}
}

func (s *Store) createIndex(r request) reply {
	name := r.PathValue("index")
	if ix := s.indices[name]; ix != nil {
		return failure(http.StatusBadRequest, "resource_already_exists_exception",
			fmt.Sprintf("index [%s/%s] already exists", name, ix.uuid), fields{"index": name, "index_uuid": ix.uuid})
	}
	if name != strings.ToLower(name) || strings.ContainsAny(name, `\/*?"<>| ,#:`) || strings.ContainsAny(name[:1], "_-+") {
		return failure(http.StatusBadRequest, "invalid_index_name_exception", "Invalid index name ["+name+"]", fields{"index": name, "index_uuid": "_na_"})
	}
	var body struct {
		Settings struct {
			GCDeletes string `json:"index.gc_deletes"`
		}
	}
	body.Settings.GCDeletes = "60s"
	if len(r.body) > 0 {
		if err := json.Unmarshal(r.body, &body); err != nil {
			return failure(http.StatusBadRequest, "parse_exception", err.Error(), fields{})
		}
	}
	memory, err := time.ParseDuration(body.Settings.GCDeletes)
	if err != nil {
		return failure(http.StatusBadRequest, "illegal_argument_exception", err.Error(), fields{})
	}
	s.created++
	s.indices[name] = &index{name: name, uuid: fmt.Sprintf("%022d", s.created), gcDeletes: memory, documents: map[string]document{}}
	return reply{http.StatusOK, fields{"acknowledged": true, "shards_acknowledged": true, "index": name}}
}

func (s *Store) deleteIndex(ix *index, _ request) reply {
	delete(s.indices, ix.name)
	return reply{http.StatusOK, fields{"acknowledged": true}}
}

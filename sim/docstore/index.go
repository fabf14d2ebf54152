package docstore

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// primaryTerm never changes, since the one shard never fails over.
const primaryTerm = 1

type index struct {
	name, uuid string
	// gcDeletes is how long a deleted document's version is remembered.
	gcDeletes time.Duration
	nextSeqNo int64
	documents map[string]document
}

type document struct {
	source         json.RawMessage // nil once deleted
	version, seqNo int64
	written        time.Time
}

func (ix *index) get(r request) reply {
	id := r.PathValue("id")
	doc := ix.documents[id]
	if doc.source == nil {
		return reply{http.StatusNotFound, fields{"_index": ix.name, "_id": id, "found": false}}
	}
	return reply{http.StatusOK, fields{
		"_index": ix.name, "_id": id, "found": true, "_source": doc.source,
		"_version": doc.version, "_seq_no": doc.seqNo, "_primary_term": primaryTerm,
	}}
}

func (ix *index) create(r request) reply {
	if doc := ix.documents[r.PathValue("id")]; doc.source != nil {
		return ix.conflict(r, fmt.Sprintf("document already exists (current version [%d])", doc.version))
	}
	return ix.put(r)
}

func (ix *index) put(r request) reply {
	if !json.Valid(r.body) || !bytes.HasPrefix(bytes.TrimSpace(r.body), []byte("{")) {
		return failure(http.StatusBadRequest, "mapper_parsing_exception", "failed to parse", fields{})
	}
	return ix.write(r, r.body)
}

func (ix *index) delete(r request) reply { return ix.write(r, nil) }

func (ix *index) write(r request, source []byte) reply {
	id := r.PathValue("id")
	old := ix.documents[id]
	if refusal, refused := ix.precondition(r, old); refused {
		return refusal
	}
	if old.source == nil && time.Since(old.written) > ix.gcDeletes {
		old.version = 0
	}
	doc := document{source, old.version + 1, ix.nextSeqNo, time.Now()}
	ix.documents[id] = doc
	ix.nextSeqNo++
	status, result := http.StatusOK, "updated"
	switch {
	case source == nil && old.source == nil:
		status, result = http.StatusNotFound, "not_found"
	case source == nil:
		result = "deleted"
	case old.source == nil:
		status, result = http.StatusCreated, "created"
	}
	return reply{status, fields{
		"_index": ix.name, "_id": id, "result": result, "_shards": fields{"total": 1, "successful": 1, "failed": 0},
		"_version": doc.version, "_seq_no": doc.seqNo, "_primary_term": primaryTerm,
	}}
}

func (ix *index) precondition(r request, doc document) (refusal reply, refused bool) {
	query := r.URL.Query()
	if !query.Has("if_seq_no") && !query.Has("if_primary_term") {
		return reply{}, false
	}
	seqNo, err := strconv.ParseUint(cmp.Or(query.Get("if_seq_no"), "0"), 10, 63)
	term, termErr := strconv.ParseUint(cmp.Or(query.Get("if_primary_term"), "0"), 10, 63)
	invalid := func(why string) (reply, bool) {
		return failure(http.StatusBadRequest, "action_request_validation_exception", "Validation Failed: 1: "+why+";", fields{}), true
	}
	required := fmt.Sprintf("required seqNo [%d], primary term [%d]. ", seqNo, term)
	switch err := errors.Join(err, termErr); {
	case err != nil:
		return failure(http.StatusBadRequest, "illegal_argument_exception", err.Error(), fields{}), true
	case term == 0:
		return invalid("ifSeqNo is set, but primary term is [0]")
	case !query.Has("if_seq_no"):
		return invalid(fmt.Sprintf("ifSeqNo is unassigned, but primary term is [%d]", term))
	case doc.source == nil:
		return ix.conflict(r, required+"but no document was found"), true
	case int64(seqNo) != doc.seqNo || term != primaryTerm:
		return ix.conflict(r, required+fmt.Sprintf("current document has seqNo [%d] and primary term [%d]", doc.seqNo, primaryTerm)), true
	}
	return reply{}, false
}

func (ix *index) conflict(r request, why string) reply {
	return failure(http.StatusConflict, "version_conflict_engine_exception", "["+r.PathValue("id")+"]: version conflict, "+why,
		fields{"index": ix.name, "shard": "0", "index_uuid": ix.uuid})
}

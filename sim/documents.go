package sim

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/sim/docstore"
	"github.com/zkhavoc/zkhavoc/sim/internal/simnet"
)

const maxDocumentRequest = 4 << 20

// documentConn serves HTTP/1.1 from inside the World. An http.Server would do so
// on goroutines of its own, whose order no seed decides.
type documentConn struct {
	world   *simnet.World
	socket  *simnet.Socket
	handler http.Handler
	reader  *bufio.Reader
	// body and out are reused for each reply.
	body, out bytes.Buffer
}

func serveDocuments(w *simnet.World) {
	handler, reader := docstore.New(), bufio.NewReader(nil)
	w.Listen(cluster.DocStore(), func(s *simnet.Socket) simnet.Receiver {
		return &documentConn{world: w, socket: s, handler: handler, reader: reader}
	})
}

func (*documentConn) Hangup() {}

func (c *documentConn) Receive(data []byte) int {
	if len(data) > maxDocumentRequest {
		c.socket.Close()
		return 0
	}
	if !bytes.Contains(data, []byte("\r\n\r\n")) {
		return 0
	}
	unread := bytes.NewReader(data)
	c.reader.Reset(unread)
	request, err := http.ReadRequest(c.reader)
	var body []byte
	if err == nil {
		body, err = io.ReadAll(request.Body)
	}
	if err != nil {
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			c.socket.Close()
		}
		return 0
	}
	c.world.Used()
	request.Body = io.NopCloser(bytes.NewReader(body))
	c.body.Reset()
	c.out.Reset()
	recorder := &httptest.ResponseRecorder{Body: &c.body, Code: http.StatusOK}
	c.handler.ServeHTTP(recorder, request)
	response := recorder.Result()
	defer response.Body.Close()
	response.ContentLength, response.Request = int64(recorder.Body.Len()), request
	_ = response.Write(&c.out) // from memory to memory
	if c.socket.Send(c.out.Bytes()); request.Close {
		c.socket.Close()
	}
	return len(data) - unread.Len() - c.reader.Buffered()
}

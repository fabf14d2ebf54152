package proxy

import (
	"github.com/Shopify/toxiproxy/v2/toxics"

	"github.com/zkhavoc/zkhavoc/internal/wire"
)

const anonymizerType = "anonymizer"

// anonymizer keeps election traffic inside the proxy. A server greets a peer
// with its own election address, and a peer with a higher id hangs up and calls
// that address directly. The anonymizer cuts the greeting down to its older
// form, the id alone, so that the peer calls the address in its configuration.
type anonymizer struct{}

// greeting is the part of a connection's first message that has arrived.
type greeting struct {
	data []byte
	done bool
}

// NewState implements toxics.StatefulToxic.
func (*anonymizer) NewState() any { return new(greeting) }

// Pipe implements toxics.Toxic.
func (*anonymizer) Pipe(stub *toxics.ToxicStub) {
	g := stub.State.(*greeting)
	for !g.done {
		select {
		case <-stub.Interrupt:
			return
		case chunk := <-stub.Input:
			if chunk == nil {
				stub.Close()
				return
			}
			g.data = append(g.data, chunk.Data...)
			if chunk.Data, g.done = anonymize(g.data); g.done {
				stub.Output <- chunk
			}
		}
	}
	new(toxics.NoopToxic).Pipe(stub)
}

// anonymize rewrites the start of a stream, or reports that it needs more of it.
func anonymize(data []byte) (rewritten []byte, complete bool) {
	d := wire.NewDecoder(data)
	if version := d.Int64(); version >= 0 {
		return data, d.Err() == nil // An id, where newer servers put a negative version.
	}
	id, _ := d.Int64(), d.Bytes()
	return append(wire.Encoder(nil).Int64(id), data[len(data)-d.Len():]...), d.Err() == nil
}

package driver

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
)

// Relay gives a driver a loopback port for each server, and carries what comes
// to it over the client's own links.
type Relay struct {
	addresses []string
	stop      context.CancelFunc
	running   sync.WaitGroup
}

// Listen returns a relay to the servers. The caller closes it.
func Listen(servers []string, dial func(server string) (net.Conn, error)) (*Relay, error) {
	ctx, stop := context.WithCancel(context.Background())
	r := &Relay{stop: stop}
	for _, server := range servers {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			r.Close()
			return nil, fmt.Errorf("listen for the driver: %w", err)
		}
		context.AfterFunc(ctx, func() { _ = listener.Close() })
		r.addresses = append(r.addresses, listener.Addr().String())
		r.running.Go(func() {
			for {
				near, err := listener.Accept()
				if err != nil {
					return
				}
				// Dialing waits out a pause, so Close cannot wait for this.
				go carry(ctx, near, func() (net.Conn, error) { return dial(server) })
			}
		})
	}
	return r, nil
}

func carry(ctx context.Context, near net.Conn, dial func() (net.Conn, error)) {
	defer near.Close()
	defer context.AfterFunc(ctx, func() { _ = near.Close() })()
	far, err := dial()
	if err != nil {
		return
	}
	defer far.Close()
	go func() {
		// A link that refuses a request may still owe a reply, so only the other
		// direction closes the driver's end.
		_, _ = io.Copy(far, near)
		_ = far.Close()
		_, _ = io.Copy(io.Discard, near)
	}()
	_, _ = io.Copy(near, far)
}

// Servers returns the connection string.
func (r *Relay) Servers() string { return strings.Join(r.addresses, ",") }

// Close ends the listeners and their connections.
func (r *Relay) Close() {
	r.stop()
	r.running.Wait()
}

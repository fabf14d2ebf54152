// Package session keeps a connection to ZooKeeper for the recipes built on it.
//
// A Session outlives ZooKeeper's sessions: it reconnects after a failure and
// opens a new one after an expiry. Work is handed to it as functions, with Do,
// Call, Retry or Background, and it promises that
//
//   - they run one at a time, in the order they arrived, and only when connected;
//   - every request that one run makes is applied in the ZooKeeper session
//     Conn.ID, or not at all;
//   - an error tells whether the request may have been applied (OutcomeUnknown);
//   - it logs nothing, and leaves no goroutine after Close.
//
// One request at a time suits coordination, and makes a run under virtual time
// repeatable. For bulk reads and writes, open several Sessions.
package session

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-zookeeper/zk"
)

// Session is a self-renewing ZooKeeper session. It is safe for concurrent use.
type Session struct {
	cfg     Config
	client  *zk.Conn
	opened  chan struct{} // closed once client is set
	events  <-chan zk.Event
	ctx     context.Context
	cancel  context.CancelCauseFunc
	closing sync.Once

	nonce   string
	names   atomic.Uint64
	sending atomic.Int64 // the ZooKeeper session that the request in hand is for
	watches watches

	work    chan struct{} // tells the worker to look again
	stopped chan struct{} // closed when the worker has ended
	backlog bool          // the worker's own: other jobs were waiting behind this one

	mu        sync.Mutex // never held across I/O or a callback
	jobs      []*job
	dialed    *link // the newest connection
	link      *link // the newest that got a session
	dialErr   error
	last      Event
	listeners []*func(Event)
}

// Open starts connecting and returns at once. It fails only on a bad Config.
func Open(cfg Config) (*Session, error) {
	cfg, err := cfg.complete()
	if err != nil {
		return nil, err
	}
	var nonce [8]byte
	_, _ = rand.Read(nonce[:]) // never fails
	s := &Session{
		cfg:     cfg,
		nonce:   hex.EncodeToString(nonce[:]),
		opened:  make(chan struct{}),
		work:    make(chan struct{}, 1),
		stopped: make(chan struct{}),
	}
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	if cfg.OnEvent != nil {
		s.Subscribe(cfg.OnEvent)
	}
	if cfg.User != "" {
		s.Background(s.authenticate)
	}
	requestLimit := cfg.BufferSize
	if requestLimit == 0 {
		requestLimit = serverLimit
	}
	s.client, s.events, err = zk.Connect(cfg.Servers, cfg.Timeout,
		zk.WithHostProvider(Hosts(cfg.Servers)), zk.WithDialer(s.dial), zk.WithEventCallback(s.observe),
		zk.WithLogger(clientLog{s}), zk.WithLogInfo(false),
		zk.WithMaxConnBufferSize(requestLimit), zk.WithMaxBufferSize(cfg.BufferSize))
	if err != nil {
		return nil, fmt.Errorf("session: %w", err)
	}
	close(s.opened)
	go s.serve()
	return s, nil
}

// Connect is Open, and then waits until the Session is connected and
// authenticated. Ctx bounds only that wait.
func Connect(ctx context.Context, cfg Config) (*Session, error) {
	s, err := Open(cfg)
	if err != nil {
		return nil, err
	}
	if err := s.Wait(ctx); err != nil {
		s.mu.Lock()
		if s.dialErr != nil {
			err = fmt.Errorf("%w (last attempt: %s)", err, s.dialErr.Error())
		}
		s.mu.Unlock()
		s.Close()
		return nil, fmt.Errorf("connect to ZooKeeper at %s: %w", strings.Join(cfg.Servers, ","), err)
	}
	return s, nil
}

// authenticate is needed once: the client repeats it on each new connection.
func (s *Session) authenticate(c *Conn) error {
	err := c.request("authenticate", s.cfg.User, func() error {
		return s.client.AddAuth("digest", []byte(s.cfg.User+":"+s.cfg.Password))
	})
	if errors.Is(err, zk.ErrAuthFailed) {
		s.emit(Event{AuthFailed, c.ID()})
		s.cancel(err)
	}
	return err
}

// Wait returns once the Session is connected and all work handed to it before
// is done.
func (s *Session) Wait(ctx context.Context) error {
	return s.Do(ctx, func(*Conn) error { return nil })
}

// Context ends when the Session does, by Close or by failed authentication.
func (s *Session) Context() context.Context { return s.ctx }

// Connection returns a context that ends with the present connection. It has
// ended already if there is none.
func (s *Session) Connection() context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != nil {
		return s.link.ctx
	}
	ctx, cancel := context.WithCancelCause(s.ctx)
	cancel(ErrDisconnected)
	return ctx
}

// FullPath returns path as the servers know it, with the namespace before it.
func (s *Session) FullPath(path string) string {
	if s.cfg.Namespace == "" || !strings.HasPrefix(path, "/") {
		return path // the client refuses a relative path
	}
	if path == "/" {
		return s.cfg.Namespace
	}
	return s.cfg.Namespace + path
}

// UniqueName returns a name of hex digits and one dot that no other call, in any
// process, returns. A node that bears it can be found again after a lost reply.
func (s *Session) UniqueName() string {
	return s.nonce + "." + strconv.FormatUint(s.names.Add(1), 16)
}

// Close ends the ZooKeeper session, and with it the ephemeral nodes. While the
// connection lasts, and for one session timeout at most, it first finishes the
// work already handed over; the rest is dropped.
func (s *Session) Close() {
	s.closing.Do(func() {
		connection := s.Connection()
		drain, cancel := context.WithTimeout(connection, s.cfg.Timeout)
		_ = s.Wait(drain)
		cancel()
		connected := connection.Err() == nil
		s.cancel(ErrClosed)
		if !connected {
			s.hangUp() // a handshake may be under way
		}
		s.client.Close()
		s.hangUp()
		for range s.events { // the client closes it as its last act
		}
		<-s.stopped
	})
}

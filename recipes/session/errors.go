package session

import (
	"context"
	"errors"
	"io"
	"net"

	"github.com/go-zookeeper/zk"
)

var (
	// ErrClosed says that the Session was closed.
	ErrClosed = errors.New("session: closed")
	// ErrDisconnected says that the connection was lost. Unless the error is
	// also ErrOutcomeUnknown, the request was not sent.
	ErrDisconnected = errors.New("session: connection to ZooKeeper lost")
	// ErrOutcomeUnknown marks a request that may have been applied, or may yet be.
	ErrOutcomeUnknown = errors.New("outcome unknown")
	// ErrTooLarge says that a request or its reply exceeded the buffer.
	ErrTooLarge = errors.New("session: message too large; store less or raise Config.BufferSize")
)

// OutcomeUnknown reports whether the request that failed with err may have been
// applied all the same. It also understands the errors of a bare zk.Conn.
func OutcomeUnknown(err error) bool {
	if is(err, ErrOutcomeUnknown, zk.ErrConnectionClosed, zk.ErrClosing, zk.ErrSessionExpired, zk.ErrSessionMoved,
		io.EOF, io.ErrUnexpectedEOF, io.ErrClosedPipe) {
		return true
	}
	// A context's deadline passes for a network error, but whoever gave up on a
	// request that was under way has marked it.
	_, network := errors.AsType[net.Error](err)
	return network && !errors.Is(err, context.DeadlineExceeded)
}

// Transient reports whether err came of a lost connection, so that the same
// request may succeed on the next one.
func Transient(err error) bool { return errors.Is(err, ErrDisconnected) }

// refusal reports whether err is a server's final answer, or the client's own.
func refusal(err error) bool {
	return is(err, zk.ErrNoNode, zk.ErrNodeExists, zk.ErrBadVersion, zk.ErrNotEmpty, zk.ErrNoAuth, zk.ErrAuthFailed,
		zk.ErrInvalidACL, zk.ErrNoChildrenForEphemerals, zk.ErrInvalidPath, zk.ErrInvalidFlags, zk.ErrBadArguments)
}

func is(err error, targets ...error) bool {
	for _, target := range targets {
		if errors.Is(err, target) {
			return true
		}
	}
	return false
}

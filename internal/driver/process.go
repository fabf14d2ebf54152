package driver

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	longestLine = 1 << 20
	stderrKept  = 4 << 10
	// lastWords is how long a driver that is going has to finish printing.
	lastWords = time.Second
)

// Process is a running driver. It takes one Call at a time.
type Process struct {
	// Broken ends when the driver has gone wrong; its cause says how.
	Broken context.Context

	group  *group
	input  io.WriteCloser
	output *os.File
	breaks context.CancelCauseFunc
	// exit is set before exited is closed.
	exit    error
	exited  chan struct{}
	replies chan Reply
	running sync.WaitGroup

	mu sync.Mutex
	// asked is the request that awaits its reply, and last the latest made.
	asked, last string
	onLost      func()
	// ended says that the harness has ended the driver, which excuses everything.
	ended  bool
	stderr []byte
}

// Start runs a shell command as a driver. The caller closes it.
func Start(command string) (*Process, error) {
	p := &Process{exited: make(chan struct{}), replies: make(chan Reply, 1)}
	p.Broken, p.breaks = context.WithCancelCause(context.Background())
	// Unlike StdoutPipe, this can be read to its end after the process has exited.
	output, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	// The command waits for a line that comes only once its group is guarded.
	cmd := exec.Command("/bin/sh", "-c", "read -r _ || exit; "+command)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = theirs, (*stderrTail)(p), lastWords
	if p.input, err = cmd.StdinPipe(); err == nil {
		p.group, err = startGroup(cmd)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start the driver: %w", err), output.Close())
	}
	_, _ = io.WriteString(p.input, "\n") // If it is dead already, that is told below.
	p.output = output
	read := make(chan struct{})
	p.running.Go(func() {
		defer close(read)
		p.read()
	})
	p.running.Go(func() {
		p.exit = cmd.Wait()
		close(p.exited)
		// What it printed last may be the better explanation.
		await(read, lastWords)
		p.fail(p.howItExited())
	})
	return p, nil
}

func await(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

func (p *Process) howItExited() string {
	if exit, ok := errors.AsType[*exec.ExitError](p.exit); ok {
		return "exited (" + exit.String() + ")"
	}
	return "exited (exit status 0)"
}

func (p *Process) read() {
	lines := bufio.NewScanner(transform.NewReader(p.output, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, longestLine)
	for lines.Scan() {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if err := p.take(line); err != nil {
				await(p.exited, lastWords/4)
				p.fail(fmt.Sprintf("printed %.200q, which is no reply (%v; logs belong on standard error)", line, err))
				return
			}
		}
	}
	switch {
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		p.fail("printed a line of more than 1 MB")
	case await(p.exited, 2*lastWords):
		p.fail(p.howItExited())
	default:
		p.fail("closed its standard output")
	}
}

func (p *Process) take(line []byte) error {
	reply, err := parse(line)
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case err != nil:
	case reply.Event != "" && p.onLost != nil:
		p.onLost()
	case reply.Event != "":
	case p.asked == "":
		err = errors.New("nothing was asked")
	default:
		p.asked = ""
		p.replies <- reply
	}
	return err
}

// OnLost sets what is called, from now on, when the driver says that its grant
// may be lost. It must not block.
func (p *Process) OnLost(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.onLost = f
}

// Call makes a request and waits for its reply. The error is a Refusal, or else
// there can be no further call: the driver is Broken, or ctx has ended.
func (p *Process) Call(ctx context.Context, r Request) (Reply, error) {
	if err := cmp.Or(context.Cause(p.Broken), ctx.Err()); err != nil {
		return Reply{}, err
	}
	p.mu.Lock()
	p.asked, p.last = r.Op, r.Op
	p.mu.Unlock()
	_ = json.NewEncoder(p.input).Encode(r) // Its exit, or its silence, will tell more.
	select {
	case reply := <-p.replies:
		if reply.Error != nil {
			return reply, Refusal(cmp.Or(*reply.Error, "the driver gave no reason"))
		}
		return reply, nil
	case <-p.Broken.Done():
		return Reply{}, context.Cause(p.Broken)
	case <-ctx.Done():
		return Reply{}, ctx.Err()
	}
}

func (p *Process) fail(what string) {
	p.mu.Lock()
	ended := p.ended
	if p.asked != "" {
		what += fmt.Sprintf(" instead of answering %q", p.asked)
	} else if p.last != "" {
		what += fmt.Sprintf(" after answering %q", p.last)
	}
	p.mu.Unlock()
	if !ended {
		p.breaks(p.Blame(what))
	}
}

// Blame returns an error that says what the driver did, with the end of its
// standard error.
func (p *Process) Blame(what string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	said := strings.TrimSpace(strings.ToValidUTF8(string(p.stderr), ""))
	if said == "" {
		return fmt.Errorf("the driver %s; its standard error was empty", what)
	}
	return fmt.Errorf("the driver %s; its standard error ended with:\n%s", what, said)
}

type stderrTail Process

func (t *stderrTail) Write(b []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stderr = append(t.stderr, b...)
	t.stderr = t.stderr[max(0, len(t.stderr)-stderrKept):]
	return len(b), nil
}

// Stop freezes the driver's whole process group.
func (p *Process) Stop() { p.group.stop() }

// Continue undoes Stop.
func (p *Process) Continue() { p.group.resume() }

// Kill kills the driver's whole process group.
func (p *Process) Kill() {
	p.excuse()
	p.group.kill()
}

func (p *Process) excuse() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended = true
}

// Close ends the driver's input, gives it a moment to exit, and kills what is left.
func (p *Process) Close() {
	p.excuse()
	_ = p.input.Close()
	await(p.exited, lastWords)
	p.group.close()
	_ = p.output.Close()
	p.running.Wait()
}

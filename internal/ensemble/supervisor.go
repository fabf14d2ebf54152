package ensemble

import (
	"bufio"
	"context"
	_ "embed"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

//go:embed supervisor.sh
var supervisorScript string

const (
	// eventMark starts what the script has to say, as opposed to the server.
	eventMark = "#zkhavoc# "
	// killedStatus is how a shell reports a death by SIGKILL.
	killedStatus = "137"
	// tailLines is how much of a log goes into an error.
	tailLines = 8
	// orderTimeout bounds an order, which takes milliseconds on a healthy machine.
	orderTimeout = time.Minute
)

// supervisor is our end of supervisor.sh. It takes one order at a time.
type supervisor struct {
	name  string
	shell Shell
	// dir is the script's working folder.
	dir string
	// fail is told of any end that was not ordered.
	fail func(error)

	events  chan string
	killing atomic.Bool
	// gone is closed when the shell has ended or broken its word, and why says how.
	gone chan struct{}
	why  error

	mu   sync.Mutex
	log  io.Writer
	tail []string
}

// supervise starts a supervisor, and returns once it has found Java and ZooKeeper.
func supervise(ctx context.Context, site Site, name string, fail func(error)) (*supervisor, error) {
	shell, err := site.Shell(ctx, name, supervisorScript)
	if err != nil {
		return nil, err
	}
	s := &supervisor{name: name, shell: shell, fail: fail, log: io.Discard, events: make(chan string, 1), gone: make(chan struct{})}
	go s.listen()
	if err := s.await(ctx); err != nil {
		_ = shell.Close()
		return nil, err
	}
	return s, nil
}

// Probe reports whether the site has what it takes to start a server.
func Probe(ctx context.Context, site Site) error {
	s, err := supervise(ctx, site, "ZooKeeper", func(error) {})
	if err != nil {
		return err
	}
	return s.shell.Close()
}

// SetupError says that a site lacks Java or ZooKeeper, or room for its data.
type SetupError struct{ Server, Reason string }

func (e *SetupError) Error() string { return e.Server + " cannot start: " + e.Reason }

func (s *supervisor) listen() {
	lines := bufio.NewReader(s.shell)
	s.why = s.dispatch(lines)
	s.fail(s.why)
	close(s.gone)
	_, _ = io.Copy(io.Discard, lines)
}

// dispatch sorts the shell's output into log and events, until something is amiss.
func (s *supervisor) dispatch(lines *bufio.Reader) error {
	for {
		line, err := lines.ReadString('\n')
		if err != nil {
			return fmt.Errorf("%s vanished, though no fault asked for it%s", s.name, s.lastWords())
		}
		text, event, marked := strings.Cut(line, eventMark)
		if err := s.record(text); err != nil {
			return fmt.Errorf("saving the log of %s: %w", s.name, err)
		}
		switch kind, detail, _ := strings.Cut(strings.TrimSpace(event), " "); {
		case !marked:
		case kind == "failed":
			return fmt.Errorf("%w%s", &SetupError{s.name, detail}, s.lastWords())
		case kind == "exited" && (!s.killing.Swap(false) || detail != killedStatus):
			return fmt.Errorf("%s exited with status %s, though no fault asked for it%s", s.name, detail, s.lastWords())
		default:
			if kind == "ready" {
				s.dir = detail
			}
			select {
			case s.events <- kind:
			default: // Whoever gave the order has given up on the run.
			}
		}
	}
}

func (s *supervisor) record(text string) error {
	if text == "" {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tail = append(s.tail[max(0, len(s.tail)+1-tailLines):], strings.TrimSpace(text))
	_, err := io.WriteString(s.log, text)
	return err
}

func (s *supervisor) lastWords() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.tail) == 0 {
		return ""
	}
	return "; its log ends:\n\t" + strings.Join(s.tail, "\n\t")
}

func (s *supervisor) logTo(w io.Writer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = w
}

// order sends lines, of which the last causes an event, and waits for that. It
// takes no context: an order given up half way would leave the state unknown.
func (s *supervisor) order(lines ...string) error {
	// If the shell is gone, await has the better explanation.
	_, _ = io.WriteString(s.shell, strings.Join(lines, "\n")+"\n")
	return s.await(context.Background())
}

func (s *supervisor) await(ctx context.Context) error {
	select {
	case <-s.events:
		return nil
	case <-s.gone:
		return s.why
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(orderTimeout):
		err := fmt.Errorf("%s has not answered for %v", s.name, orderTimeout)
		s.fail(err)
		return err
	}
}

// boot starts the server with no data.
func (s *supervisor) boot(id int, config []string) error {
	lines := []string{fmt.Sprint("wipe ", id)}
	for _, line := range config {
		lines = append(lines, "set "+line)
	}
	return s.order(append(lines, "start")...)
}

func (s *supervisor) restart() error { return s.order("start") }
func (s *supervisor) freeze() error  { return s.order("signal STOP") }
func (s *supervisor) thaw() error    { return s.order("signal CONT") }

func (s *supervisor) kill() error {
	s.killing.Store(true)
	return s.order("kill")
}

// disk implements observer.Disk.
type disk struct {
	ctx context.Context
	*supervisor
}

const dataFolder = "/data/version-2/"

func (d disk) List() ([]string, error) {
	names, err := d.shell.Output(d.ctx, "ls", d.dir+dataFolder)
	return strings.Fields(string(names)), err
}

func (d disk) Read(name string) ([]byte, error) {
	return d.shell.Output(d.ctx, "cat", d.dir+dataFolder+name)
}

package workloads

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/checker/ids"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/recipes/flawed"
	"github.com/zkhavoc/zkhavoc/recipes/id"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// IDGenerator is one client's source of IDs. It gets one call at a time.
type IDGenerator interface {
	// Next returns an ID, or an error if it hands out none. It must return
	// when ctx ends.
	Next(ctx context.Context) (int64, error)
	Close()
}

// IDRecipe describes a generator of IDs to be tested.
type IDRecipe struct {
	Name, Summary string
	// Open makes the generator of one instance of a client, in an empty tree. It
	// may be called under faults, and its error ends the run: so it should
	// leave connecting to the background, or to Next.
	Open func(ctx context.Context, c *Client) (IDGenerator, error)
	// Ordered promises that an ID asked for after another was returned is
	// larger. Otherwise that is only measured.
	Ordered bool
	// Deadlines makes some calls give up, even in the middle of a request.
	Deadlines bool
}

// Workload returns the workload in which all clients ask for IDs at once.
func (r IDRecipe) Workload() *Workload {
	w := &Workload{
		Name: r.Name, Summary: r.Summary,
		Promises: []history.Property{history.Unique, history.Progress},
		Measured: []history.Property{history.Ordered},
		Check:    checkAll(checker.Needs(ids.Generate, history.Unique), ids.Unique, ids.Ordered, countIDStates),
		Script:   func(*Stage) Script { return Script{Client: r.client} },
	}
	if r.Ordered {
		w.Promises, w.Measured = slices.Insert(w.Promises, 1, history.Ordered), nil
	}
	return w
}

func (r IDRecipe) client(ctx context.Context, c *Client) error {
	generator, err := r.Open(ctx, c)
	if err != nil {
		return err
	}
	defer generator.Close()
	next := func(ctx context.Context, p *Process) bool {
		p.Invoke(ids.Generate, "", history.Null)
		n, err := generator.Next(ctx)
		return p.conclude(history.Int(n), err)
	}
	if r.Deadlines {
		next = impatient(next)
	}
	c.Repeat(0, burst(time.Second, 3, next))
	return nil
}

// checkAll returns a checker that runs each in turn.
func checkAll(checks ...checker.Func) checker.Func {
	return func(h *history.History, f *checker.Findings) {
		for _, check := range checks {
			check(h, f)
		}
	}
}

// factExhausted says that a client was told that a sequence had come to its end.
const factExhausted = "exhausted"

func countIDStates(h *history.History, f *checker.Findings) {
	sessions := map[history.Process]int64{}
	for i := range h.Events {
		switch e := &h.Events[i]; {
		case e.Is(history.Harness, factExhausted):
			f.Reach("end of the sequence counter")
		case e.F == ids.Generate && e.Type == history.OK:
			if last := sessions[e.Process]; last != 0 && last != e.Session {
				f.Reach("ID from a new session")
			}
			sessions[e.Process] = e.Session
		}
	}
}

const idPath = "/ids"

type nextID func(context.Context) (int64, error)

// sessionIDs is a generator that owns the session it runs on.
type sessionIDs struct {
	*session.Session
	next nextID
}

func (g sessionIDs) Next(ctx context.Context) (int64, error) { return g.next(ctx) }

func ownIDs(name, summary string, ordered bool, open func(*Client, *session.Session) nextID) *Workload {
	return IDRecipe{
		Name: name, Summary: summary, Ordered: ordered, Deadlines: true,
		Open: func(_ context.Context, c *Client) (IDGenerator, error) {
			s, err := c.Open()
			if err != nil {
				return nil, err
			}
			return sessionIDs{s, open(c, s)}, nil
		},
	}.Workload()
}

func idSequential() *Workload {
	w := ownIDs("id/sequential", "the suffix of an ephemeral sequential node", true, func(c *Client, s *session.Session) nextID {
		// When the sequence ends, go on in a second one, as an application would.
		const secondBase = 1 << 31
		generator, base := id.NewSequential(s, idPath), int64(0)
		return func(ctx context.Context) (int64, error) {
			n, err := generator.Next(ctx)
			if errors.Is(err, id.ErrExhausted) && c.stage.Sequence != 0 && base == 0 {
				c.Note(history.Event{F: factExhausted})
				generator, base = id.NewSequential(s, idPath+"-2"), secondBase
				n, err = generator.Next(ctx)
			}
			return base + n, err
		}
	})
	clients := w.Script
	w.Script = func(stage *Stage) Script {
		script := clients(stage)
		script.Setup = asAdmin(func(ctx context.Context, _ *Client, s *session.Session) error {
			if err := ensure(ctx, s, idPath); err != nil {
				return err
			}
			return stage.PresetSequence(ctx, idPath)
		})
		return script
	}
	return w
}

func ensure(ctx context.Context, s *session.Session, path string) error {
	_, err := session.Retry(ctx, s, func(c *session.Conn) (struct{}, error) { return struct{}{}, c.Ensure(path) })
	return err
}

func idBlock() *Workload {
	return ownIDs("id/block", "ranges of 64-bit IDs, reserved by compare-and-set", false, func(c *Client, s *session.Session) nextID {
		// Blocks this small keep the clients reserving.
		return id.NewBlock(s, idPath, 1+c.Rand.Int64N(4)).Next
	})
}

func flawedIDReadThenWrite() *Workload {
	return ownIDs("flawed/id-read-then-write", "increments without a version", false, func(_ *Client, s *session.Session) nextID {
		return flawed.ReadThenWriteIDs{Session: s, Path: idPath}.Next
	})
}

func flawedIDParentRecreated() *Workload {
	return ownIDs("flawed/id-parent-recreated", "tidies away the empty parent, which resets the sequence", false, func(_ *Client, s *session.Session) nextID {
		return flawed.TidyIDs{Session: s, Path: idPath}.Next
	})
}

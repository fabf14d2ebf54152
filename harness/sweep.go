package harness

import (
	"context"
	"iter"
	"sync"

	"github.com/zkhavoc/zkhavoc/history"
)

// Sweep makes the runs, up to parallel at a time, and passes each result to
// emit in the order of the jobs. Its memory does not grow with their number.
//
// If ctx ends, Sweep still emits the runs that finished, and returns
// ErrInterrupted. If emit fails, it abandons the rest and returns that error.
func Sweep(ctx context.Context, runner Runner, parallel int, jobs iter.Seq[Job], emit func(Job, *history.Result) error) error {
	type task struct {
		job    Job
		result chan history.Result
	}
	runCtx, abandon := context.WithCancel(ctx)
	defer abandon()
	// The order runs some way ahead, so that one slow run leaves no station idle.
	order, work := make(chan task, 16*parallel), make(chan task)
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() {
		defer close(order)
		defer close(work)
		for job := range jobs {
			if runCtx.Err() != nil {
				return
			}
			t := task{job, make(chan history.Result, 1)}
			order <- t
			work <- t
		}
	})
	for range max(parallel, 1) {
		running.Go(func() {
			for t := range work {
				if runCtx.Err() == nil {
					t.result <- runner.Run(runCtx, t.job)
				}
				close(t.result)
			}
		})
	}
	var err error
	for t := range order {
		result, ran := <-t.result
		if ran && err == nil && (result.Error == "" || ctx.Err() == nil) {
			if err = emit(t.job, &result); err != nil {
				abandon()
			}
		}
	}
	if err == nil && ctx.Err() != nil {
		return ErrInterrupted
	}
	return err
}

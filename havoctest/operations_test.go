package havoctest_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/havoctest"
)

// counter adds a number to a node and gives the sum; safely, if it is versioned.
func counter(versioned bool) havoctest.Operations[int, int] {
	return havoctest.Operations[int, int]{
		Setup: func(_ context.Context, c *havoctest.Client) error {
			_, err := c.Conn().Create("/sum", []byte("0"), 0, open)
			return err
		},
		Open: func(_ context.Context, c *havoctest.Client) (havoctest.Object[int, int], error) {
			return havoctest.Object[int, int]{Do: func(_ context.Context, n int) (int, error) {
				for {
					data, stat, err := c.Conn().Get("/sum")
					if err != nil {
						return 0, errors.Join(err, havoctest.ErrNotApplied)
					}
					if !versioned {
						stat.Version = -1
					}
					sum, _ := strconv.Atoi(string(data))
					if _, err = c.Conn().Set("/sum", []byte(strconv.Itoa(sum+n)), stat.Version); !errors.Is(err, zk.ErrBadVersion) {
						return sum + n, err
					}
				}
			}}, nil
		},
		Draw: func(r *rand.Rand) int { return 1 + r.IntN(9) },
		Last: []int{0},
		Model: porcupine.Model{
			Init: func() any { return 0 },
			Step: func(state, input, output any) (bool, any) {
				sum := state.(int) + input.(int)
				return output == nil || output == sum, sum
			},
		},
		Invariant: func(calls []havoctest.Call[int, int]) error {
			acked, last := 0, calls[len(calls)-1]
			for _, c := range calls {
				if !c.Unknown {
					acked += c.In
				}
			}
			if last.Client != 0 || last.Out < acked {
				return fmt.Errorf("the sum is %d, though %d was acknowledged", last.Out, acked)
			}
			return nil
		},
	}
}

func TestLostUpdatesBreakModelAndInvariant(t *testing.T) {
	fails(t, counter(false), quick(t), "linearizable is broken", "No order of the operations", "invariant is broken", "was acknowledged", "0 fault(s)")
}

func TestAModelThatPanicsIsInconclusive(t *testing.T) {
	recipe := counter(true)
	recipe.Model.Step = func(_, _, output any) (bool, any) { return true, output.(string) }
	fails(t, recipe, quick(t), "inconclusive", "operations_test.go", "nil when the outcome is unknown")
}

func TestFieldsThatAHistoryWouldLoseAreRefused(t *testing.T) {
	type input struct{ n int }
	fails(t, havoctest.Operations[input, int]{
		Open: func(context.Context, *havoctest.Client) (havoctest.Object[input, int], error) {
			return havoctest.Object[input, int]{Do: func(_ context.Context, in input) (int, error) { return in.n, nil }}, nil
		},
		Draw:      func(*rand.Rand) input { return input{7} },
		Invariant: func([]havoctest.Call[input, int]) error { return nil },
	}, quick(t), "export its fields")
}

//go:build race

package havoctest_test

import (
	"context"
	"testing"
)

func TestADataRaceIsReported(t *testing.T) {
	fails(t, before(func(context.Context) {
		n, done := 0, make(chan int)
		go func() { n++; done <- n }()
		n++
		<-done
	}), quick(t), "data race", "race_test.go")
}

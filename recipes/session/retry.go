package session

import (
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// RetryPolicy says how often Retry runs a function again, and how long it
// pauses first. No policy has jitter: each try also waits for a connection.
type RetryPolicy struct {
	tries        uint // 0 for no limit
	elapsed      time.Duration
	first, limit time.Duration // the pause doubles from first up to limit
}

// Once retries one time.
func Once(pause time.Duration) RetryPolicy { return NTimes(1, pause) }

// NTimes retries up to n times.
func NTimes(n int, pause time.Duration) RetryPolicy { return Exponential(n, pause, pause) }

// UntilElapsed retries until total has passed since the first try began.
func UntilElapsed(total, pause time.Duration) RetryPolicy {
	return RetryPolicy{elapsed: max(total, 1), first: pause, limit: pause}
}

// Exponential retries up to n times, doubling the pause from first up to limit.
func Exponential(n int, first, limit time.Duration) RetryPolicy {
	return RetryPolicy{tries: uint(max(n, 0)) + 1, first: first, limit: limit}
}

// Retry is Call, repeated after Transient errors as Config.Retry allows. F must
// be safe to repeat after a request of unknown outcome. If any try had one and
// the last try fails, the error has an unknown outcome too.
func Retry[T any](ctx context.Context, s *Session, f func(*Conn) (T, error)) (T, error) {
	policy, unknown := s.cfg.Retry, false
	result, err := backoff.Retry(ctx, func() (T, error) {
		result, err := Call(ctx, s, f)
		unknown = unknown || err != nil && OutcomeUnknown(err)
		if err != nil && !Transient(err) {
			return result, backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithMaxTries(policy.tries), backoff.WithMaxElapsedTime(policy.elapsed),
		backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: policy.first, Multiplier: 2, MaxInterval: policy.limit}))
	if err != nil && unknown && !OutcomeUnknown(err) {
		err = fmt.Errorf("%w (an earlier try: %w)", err, ErrOutcomeUnknown)
	}
	return result, err
}

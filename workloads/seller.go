package workloads

import (
	"errors"
	"sync"
)

// seller is the resource that locks guard: a count of tickets sold, which a
// holder reads, works on, and writes back.
type seller struct {
	// fenced makes it refuse a token older than the newest it has seen.
	fenced bool

	mu           sync.Mutex
	sold, newest int64
}

var errFenced = errors.New("fenced off: the seller has seen a newer token")

// admit notes the token on reads too. Otherwise a stale holder's write could
// slip in between the next holder's read and its write.
func (s *seller) admit(token int64) error {
	if s.fenced && token < s.newest {
		return errFenced
	}
	s.newest = token
	return nil
}

// next returns the first ticket that is unsold.
func (s *seller) next(token int64) (int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sold + 1, s.admit(token)
}

func (s *seller) write(token, sold int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.admit(token)
	if err == nil {
		s.sold = sold
	}
	return err
}

func (s *seller) count() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sold
}

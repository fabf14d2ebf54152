package cli

import (
	"strconv"

	"github.com/zkhavoc/zkhavoc/history"
)

// exitCode is returned as an error by a command that has already said all there
// is to say. Any other error is printed, and gives exitError.
type exitCode int

const (
	exitOK exitCode = iota
	exitViolation
	exitError
	exitInconclusive
)

func (c exitCode) Error() string { return "exit " + strconv.Itoa(int(c)) }

// worst returns the code that outranks the other: 2, then 1, then 3.
func (c exitCode) worst(other exitCode) exitCode {
	rank := [...]int{exitOK: 0, exitInconclusive: 1, exitViolation: 2, exitError: 3}
	if rank[other] > rank[c] {
		return other
	}
	return c
}

func exitFor(v history.Verdict) exitCode {
	switch v {
	case history.Passed:
		return exitOK
	case history.Failed:
		return exitViolation
	default:
		return exitInconclusive
	}
}

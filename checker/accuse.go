package checker

import (
	"fmt"

	"github.com/zkhavoc/zkhavoc/history"
)

// Accuse notes a violation that a few operations show. Each %s of format stands
// for one of them in turn, as describe and then Account.Mention word it.
func Accuse(h *history.History, f *Findings, p history.Property, kind, format string, describe func(Operation) string, ops ...Operation) {
	account := Account{History: h}
	mentions := make([]any, len(ops))
	for i, op := range ops {
		mentions[i] = account.Mention(describe(op), op.Invoke, op.Return)
	}
	account.Violate(f, p, kind, fmt.Sprintf(format, mentions...))
}

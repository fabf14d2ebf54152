package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

func (o *order) when(event int) string { return checker.Seconds(o.h.Events[event].Time) }

func (o *order) tellSight(key string, s *sight) string {
	text := show(s.value)
	if key != "" {
		text += " for " + key
	}
	if s.write != nil {
		text += " (" + o.tellWrite(s.write.Operation) + ")"
	}
	return text
}

func (o *order) tellWrite(op checker.Operation) string {
	by := fmt.Sprintf("by %s at %s", checker.Who(&o.h.Events[op.Invoke]), o.when(op.Invoke))
	switch op.Outcome {
	case history.OK:
		return fmt.Sprintf("version %d, written %s", o.h.Events[op.Return].Version, by)
	case history.Fail:
		return "a write " + by + ", which was refused"
	default:
		return "written " + by + " with no reply"
	}
}

func (o *order) wentBack(key string, last, now *sight) {
	o.f.Violate(o.h, history.MonotonicView, "went-back", func() string {
		why := "which is older"
		if now.value == history.Null {
			why = "though no delete can have come after that write"
		}
		text := fmt.Sprintf("At %s %s showed %s. At %s it showed %s, %s.", o.when(last.event), checker.Who(&o.h.Events[now.event]),
			o.tellSight(key, last), o.when(now.event), o.tellSight(key, now), why)
		if o.h.Events[last.event].Session != o.h.Events[now.event].Session {
			text += " It had opened a new session in between."
		}
		return text
	}, last.event, now.event)
}

func (o *order) neverWritten(key string, now *sight) {
	kind := "never-written"
	if _, set := Fields(now.value); set && now.write == nil {
		kind = "torn"
	}
	o.f.Violate(o.h, o.unwritten, kind, func() string {
		text := fmt.Sprintf("At %s %s showed %s", o.when(now.event), checker.Who(&o.h.Events[now.event]), o.tellSight(key, now))
		if kind == "torn" {
			return text + ", which was never published as a whole." + o.tellOrigins(now)
		}
		return text + ", which nobody had stored."
	}, now.event)
}

// tellOrigins says which publication each field of a torn set comes from.
func (o *order) tellOrigins(torn *sight) string {
	fields, _ := Fields(torn.value)
	var text strings.Builder
	ops := checker.Operations(o.h)
	for i := len(ops) - 1; i >= 0 && len(fields) > 0; i-- {
		e := &o.h.Events[ops[i].Invoke]
		if e.F != Write || ops[i].Invoke > torn.event {
			continue
		}
		published, _ := Fields(e.Value)
		var names []string
		for _, name := range slices.Sorted(maps.Keys(published)) {
			if value, ok := fields[name]; ok && value == published[name] {
				names = append(names, name)
				delete(fields, name)
			}
		}
		if len(names) > 0 {
			fmt.Fprintf(&text, " It has the %s of %s.", checker.Enumerate(names), o.tellWrite(ops[i]))
		}
	}
	return text.String()
}

package reports

import (
	"math"
	"strconv"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/zkhavoc/zkhavoc/history"
)

// count writes n with its thousands apart.
func count(n int) string { return message.NewPrinter(language.English).Sprint(n) }

// plural writes "1 run" or "2 runs".
func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(n) + " " + noun
}

// number writes v to three significant digits, or whole if it has more.
func number(v float64) string {
	if math.Abs(v) >= 100 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// timeUnit returns the unit in which to write s seconds, and how many of it
// make a second.
func timeUnit(s float64) (unit string, perSecond float64) {
	switch {
	case s <= 0 || s >= 0.9995:
		return " s", 1
	case s >= 0.9995e-3:
		return " ms", 1e3
	}
	return " µs", 1e6
}

// seconds writes a length of time.
func seconds(s float64) string {
	unit, perSecond := timeUnit(s)
	return number(s*perSecond) + unit
}

// share writes part of whole in percent. Only none is 0% and only all is 100%.
func share(part, whole int) string {
	if whole == 0 {
		return "0%"
	}
	percent := number(100 * float64(part) / float64(whole))
	if percent == "100" && part < whole {
		return "over 99.9%"
	}
	return percent + "%"
}

func violationName(v history.Violation) string {
	if v.Kind == "" {
		return string(v.Property)
	}
	return string(v.Property) + " (" + v.Kind + ")"
}

package reports

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/zkhavoc/zkhavoc/history"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite struct {
		junitCounts
		Properties []junitProperty `xml:"properties>property"`
		Cases      []junitCase     `xml:"testcase"`
	} `xml:"testsuite"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out"`
}

type junitProblem struct {
	Type    history.Standing `xml:"type,attr"`
	Message string           `xml:"message,attr"`
	Details string           `xml:",chardata"`
}

// writeJUnit has a test for each case. One that is undecided is an error, not
// skipped: CI systems show a skipped test as green.
func writeJUnit(dir string, page *suitePage) error {
	s := page.Suite
	var file junitFile
	file.junitCounts = junitCounts{Name: s.Name, Tests: len(page.Cases), Time: fmt.Sprintf("%.3f", s.Night().WallS)}
	for _, c := range page.Cases {
		test := junitCase{Name: c.Title(), Class: s.Name + "." + c.Backend, Time: fmt.Sprintf("%.3f", c.Summary.WallS), Output: c.Reason}
		var details []string
		for _, e := range c.Troubles() {
			details = append(details, fmt.Sprintf("%s, with seed %d: %s\n%s", e.Heading, e.Seed, e.Explanation, strings.Join(e.Commands(), "\n")))
		}
		switch problem := (&junitProblem{c.Standing, c.Reason, strings.Join(details, "\n\n")}); c.Standing {
		case history.Met:
		case history.Unmet:
			test.Failure, file.Failures = problem, file.Failures+1
		default:
			test.Error, file.Errors = problem, file.Errors+1
		}
		file.Suite.Cases = append(file.Suite.Cases, test)
	}
	file.Suite.junitCounts = file.junitCounts
	file.Suite.Properties = []junitProperty{{"zkhavoc", fmt.Sprint(history.Format)}, {"build", s.Build}, {"date", s.Date}}
	if s.Shard.Partial() {
		file.Suite.Properties = append(file.Suite.Properties, junitProperty{"shard", s.Shard.String()})
	}
	text, err := xml.MarshalIndent(&file, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, JUnitName), fmt.Appendf(nil, "%s%s\n", xml.Header, text), 0o666)
}

package cli

import (
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/zkhavoc/zkhavoc/harness/suite"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// listed is one line of list.
type listed struct {
	// Type is recipe, fault or suite.
	Type     string             `json:"type"`
	Name     string             `json:"name"`
	Summary  string             `json:"summary"`
	Promises []history.Property `json:"promises,omitempty"`
	Measured []history.Property `json:"measured,omitempty"`
}

func listing() (all []listed) {
	for _, w := range workloads.Builtin() {
		all = append(all, listed{"recipe", w.Name, w.Summary, w.Promises, w.Measured})
	}
	for _, k := range nemesis.Kinds() {
		all = append(all, listed{Type: "fault", Name: string(k), Summary: k.Summary()})
	}
	for _, name := range suite.Builtin() {
		if d, err := suiteLoader().Load(name); err == nil { // A test holds that they load.
			all = append(all, listed{Type: "suite", Name: name, Summary: d.Description})
		}
	}
	return all
}

func newList() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the recipes with their promises, the faults and the suites", Args: cobra.NoArgs,
		Example: "  zkhavoc list\n  zkhavoc list --json",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if c := newConsole(cmd, asJSON); asJSON {
				for _, item := range listing() {
					err = errors.Join(err, record(c, item))
				}
				return err
			}
			table, heading := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0), ""
			for _, item := range listing() {
				if item.Type != heading {
					if heading != "" {
						_, _ = fmt.Fprintln(table)
					}
					heading = item.Type
					_, _ = fmt.Fprintf(table, "%sS\n", strings.ToUpper(heading))
				}
				_, _ = fmt.Fprintf(table, "  %s\t%s\n", item.Name, item.Summary)
				if len(item.Promises) > 0 {
					_, _ = fmt.Fprintf(table, "  \t  promises: %s\n", strings.Trim(fmt.Sprint(item.Promises), "[]"))
				}
			}
			return table.Flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object a line")
	return cmd
}

package cli

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// optionFlags are the flags that decide plans.
type optionFlags struct {
	options     history.Options
	require     []string
	seed, seeds string
}

// addEnsemble adds the flags that apply whatever the faults are.
func (f *optionFlags) addEnsemble(cmd *cobra.Command, seeds string) {
	f.options = nemesis.WithDefaults(history.Options{})
	o, flags := &f.options, cmd.Flags()
	flags.StringVar(&f.seed, "seed", "", "run one seed, `N`")
	flags.StringVar(&f.seeds, "seeds", "", "run the seeds `A..B`, both included (default: "+seeds+")")
	flags.IntVar(&o.Clients, "clients", o.Clients, "number of clients")
	flags.IntVar(&o.Servers, "servers", o.Servers, "number of servers: 1, 3 or 5")
	flags.DurationVar((*time.Duration)(&o.SessionTimeout), "session-timeout", o.SessionTimeout.D(), "the clients' session timeout")
	flags.DurationVar((*time.Duration)(&o.RegistryTTL), "registry-ttl", o.RegistryTTL.D(), "how long a silent instance stays registered, for the stable lock")
	flags.StringVar(&o.Driver, "driver", "", "the `COMMAND` that an external recipe starts for each client")
}

func (f *optionFlags) addFaults(cmd *cobra.Command) {
	o, flags := &f.options, cmd.Flags()
	flags.StringSliceVar(&o.Faults, "faults", o.Faults, "the `KINDS` of fault, from 'zkhavoc list'; or all, or none")
	flags.DurationVar((*time.Duration)(&o.Duration), "duration", o.Duration.D(), "time under faults; a healed phase follows")
	flags.DurationVar((*time.Duration)(&o.MaxOutage), "max-outage", 0, "the longest that overlapping faults last together (default 3 × session timeout)")
	flags.StringSliceVar(&f.require, "require", nil, "make a promise of a `PROPERTY` that is only measured")
	kinds := []string{nemesis.AllFaults, nemesis.NoFaults}
	for _, k := range nemesis.Kinds() {
		kinds = append(kinds, string(k))
	}
	complete(cmd, "faults", kinds...)
}

func complete(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// resolve checks the options, and the recipes against them.
func (f *optionFlags) resolve(cmd *cobra.Command, recipes []string) (history.Options, workloads.Catalog, error) {
	o := f.options
	if !cmd.Flags().Changed("max-outage") {
		o.MaxOutage = nemesis.WithDefaults(history.Options{SessionTimeout: o.SessionTimeout}).MaxOutage
	}
	if len(o.Faults) == 0 {
		return o, nil, errors.New("--faults is empty: give kinds from 'zkhavoc list', all or none")
	}
	for _, p := range f.require {
		o.Require = append(o.Require, history.Property(p))
	}
	if wrong, ok := errors.AsType[*nemesis.FieldError](nemesis.CheckOptions(o)); ok {
		return o, nil, fmt.Errorf("--%s: %w", strings.ReplaceAll(wrong.Field, "_", "-"), wrong.Err)
	}
	var chosen workloads.Catalog
	for _, name := range recipes {
		w, err := workloads.Builtin().Find(name)
		if err != nil {
			return o, nil, fmt.Errorf("%w 'zkhavoc list' shows them all", err)
		}
		if !slices.Contains(chosen.Names(), w.Name) {
			chosen = append(chosen, w)
		}
	}
	for _, w := range chosen {
		if err := w.Accepts(chosen.OptionsFor(w, o)); err != nil {
			return o, nil, err
		}
	}
	return o, chosen, nil
}

// seedRange returns the seeds that the flags name, or else those given.
func (f *optionFlags) seedRange(cmd *cobra.Command, otherwise harness.Seeds) (harness.Seeds, error) {
	flag, text := "seeds", f.seeds
	switch changed := cmd.Flags().Changed; {
	case changed("seed") && changed("seeds"):
		return otherwise, errors.New("give --seed or --seeds, not both")
	case changed("seed"):
		flag, text = "seed", f.seed
	case !changed("seeds"):
		return otherwise, nil
	}
	seeds, err := harness.ParseSeeds(text)
	if err != nil {
		return seeds, fmt.Errorf("--%s: %w", flag, err)
	}
	return seeds, nil
}

// randomSeed is short enough to type.
func randomSeed() harness.Seeds {
	seed := 1 + rand.Uint64N(999_999_999)
	return harness.Seeds{First: seed, Last: seed}
}

func completeRecipes(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return workloads.Builtin().Names(), cobra.ShellCompDirectiveNoFileComp
}

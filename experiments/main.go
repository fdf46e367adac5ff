// Experiments checks the claims of the theory behind eigenpair, through eigenpair's own code.
//
//	go run ./experiments [-quick] [-o FOLDER] [NAME...]
//
// Each experiment prints its table and its claims, and writes NAME.csv and NAME.html, which
// has the plots. The exit code is 1 if a claim fails. docs/theory.md has the findings.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
)

// An experiment records its measurements and claims in a lab.
type experiment struct {
	name, title string
	run         func(*lab)
}

var experiments = []experiment{
	{"bound", "Theorem 3.8: error and bounds against α and conductance", bound},
	{"subclusters", "Cuts inside a class", subclusters},
	{"cheeger", "Proposition 3.9: conductance on a line, as the noise shrinks", cheeger},
	{"manifolds", "Theorem 3.11: mixtures of manifolds", manifolds},
	{"samples", "Theorems 4.1 to 4.3: finite data and finite labels", samples},
	{"gaussian", "Appendix F: the sampled spectrum against a closed form", gaussian},
	{"minimax", "Johnson et al., Theorem 4.1: the worst nearly invariant target", minimax},
	{"encoders", "Beyond the theorem: how near trained encoders come", encoders},
}

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

func run(args []string, stdout, stderr io.Writer) (exitCode int) {
	flags := flag.NewFlagSet("experiments", flag.ContinueOnError)
	quick := flags.Bool("quick", false, "run the small sizes that the tests use")
	folder := flags.String("o", "experiment-results", "the `folder` for tables and plots")
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprintln(stderr, "Usage: go run ./experiments [-quick] [-o FOLDER] [NAME...]")
		flags.PrintDefaults()
		for _, e := range experiments {
			fmt.Fprintf(stderr, "%-12s %s\n", e.name, e.title)
		}
	}
	var chosen []experiment
	for { // flags may also follow a name
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return 0
		} else if err != nil {
			return 2
		} else if flags.NArg() == 0 {
			break
		}
		at := slices.IndexFunc(experiments, func(e experiment) bool { return e.name == flags.Arg(0) })
		if at < 0 {
			fmt.Fprintf(stderr, "There is no experiment %q.\n", flags.Arg(0))
			flags.Usage()
			return 2
		}
		chosen, args = append(chosen, experiments[at]), flags.Args()[1:]
	}
	if chosen == nil {
		chosen = experiments
	}
	for _, e := range chosen {
		l := &lab{ctx: context.Background(), quick: *quick, Name: e.name, Title: e.title}
		if err := l.conduct(e.run, *folder, stdout); err != nil {
			fmt.Fprintf(stderr, "%s: %v\n", e.name, err)
			exitCode = 1
		}
	}
	return exitCode
}

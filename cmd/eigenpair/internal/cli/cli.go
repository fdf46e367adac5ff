// Package cli is the command line: one file for each command, which turns flags into a
// call of the library and its result into output.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/eigen"
	"github.com/eigenpair/eigenpair/internal/atomicfile"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/terminal"
)

const (
	exitFailure  = 1
	exitBadInput = 2
	maxThreads   = 4096
)

type commands struct {
	globals
	Version kong.VersionFlag `help:"Print the version."`

	Demo       demoCommand       `cmd:"" help:"Run the whole job on built-in handwritten digits."`
	Embed      embedCommand      `cmd:"" help:"Make a model from pairs, groups, baskets, text or a table."`
	Train      trainCommand      `cmd:"" help:"Train a neural encoder on images or a table."`
	Suggest    suggestCommand    `cmd:"" help:"Choose what to label next, or draw a check sample."`
	Probe      probeCommand      `cmd:"" help:"Fit a classifier to a few labels, and measure it."`
	Certify    certifyCommand    `cmd:"" help:"Bound the best classifier's error, and say what to change."`
	Apply      applyCommand      `cmd:"" help:"Give vectors, and labels, to new items."`
	Similar    similarCommand    `cmd:"" help:"List the nearest items."`
	Recommend  recommendCommand  `cmd:"" help:"List the best items that a user or a basket lacks."`
	Cluster    clusterCommand    `cmd:"" help:"Find clusters, describe them, and draw them on a map."`
	Export     exportCommand     `cmd:"" help:"Write the vectors for other tools."`
	Serve      serveCommand      `cmd:"" help:"Answer over HTTP, with a page to explore and label."`
	Audit      auditCommand      `cmd:"" help:"Judge anyone's embedding against the optimum."`
	Sweep      sweepCommand      `cmd:"" help:"Compare settings of embed, and recommend one."`
	Info       infoCommand       `cmd:"" help:"Say what a model holds and how it was made."`
	Call       callCommand       `cmd:"" help:"Run a command for another program, with JSON in and out."`
	Completion completionCommand `cmd:"" help:"Print the script that sets up a shell's completion."`
}

type globals struct {
	JSON    bool   `name:"json" help:"Print one JSON object, and nothing else, on standard output."`
	Seed    uint64 `placeholder:"N" help:"Seed of every random choice (default: 0)."`
	Threads int    `placeholder:"N" help:"Threads to use (default: all cores)."`
	Quiet   bool   `help:"Print no progress or notes."`
}

// Main runs one command line and returns the exit code. A rank of an MPI job exits instead.
func Main(args []string, stdout, stderr io.Writer) int {
	c := &console{args: args, ctx: context.Background(), stdout: stdout, stderr: stderr}
	stop := c.exitOnSignal()
	defer stop()
	code, explain := c.outcome(c.run(args))
	if c.mpi != nil {
		c.mpi.Leave(code, explain)
	} else if explain != nil {
		explain()
	}
	return code
}

// outcome returns the exit code and, unless another rank has failed, how to report an error.
func (c *console) outcome(err error) (code int, explain func()) {
	if err == nil {
		return 0, nil
	}
	if errors.Is(err, ranks.ErrElsewhere) {
		return exitFailure, nil
	}
	explain = func() { fmt.Fprintf(c.stderr, "eigenpair: %s\n", terminal.Printable(withFlags(err.Error()))) }
	if c.caller != nil {
		explain = func() { c.caller.fail(err) }
	}
	if _, bad := errors.AsType[*eigenpair.InputError](err); bad {
		return exitBadInput, explain
	}
	return exitFailure, explain
}

const description = `Embeddings from "these two things go together", classifiers from a few labels, ` +
	"and a bound on how wrong they can be."

func newParser(line *commands, more ...kong.Option) *kong.Kong {
	options := []kong.Option{
		kong.Name("eigenpair"),
		kong.Description(description + "\n\n" + examples("eigenpair demo")),
		kong.Vars{"version": version()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true}),
		kong.PostBuild(addHelp),
		kong.KindMapper(reflect.Int, kong.MapperFunc(decimal)),
		kong.KindMapper(reflect.Uint64, kong.MapperFunc(decimal)),
	}
	return kong.Must(line, append(options, more...)...)
}

func (c *console) run(args []string) error {
	var line commands
	finished := false // by printing help, the version or completions
	parser := newParser(&line, kong.Writers(c.stdout, c.stderr), kong.Exit(func(int) { finished = true }))
	kongplete.Complete(parser, kongplete.WithPredictor("file", complete.PredictFiles("*")))
	if finished {
		return nil
	}
	if len(args) == 0 {
		return usage("name a command; eigenpair --help lists them, and eigenpair demo shows them at work")
	}
	if args[0] == "help" {
		args = slices.Concat(args[1:], []string{"--help"})
	}
	// An empty path would pass for one that was left out, such as --test's.
	if slices.ContainsFunc(args, isEmpty) {
		return usage("an argument is empty; is a shell variable not set?")
	}
	parsed, err := parser.Parse(args)
	if finished {
		return nil
	}
	if err != nil {
		return usage("%w (see --help)", err)
	}
	if line.Threads < 0 || line.Threads > maxThreads {
		return usage("--threads is %d; it must be from 1 to %d", line.Threads, maxThreads)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(line.Threads))
	name := os.Getenv("EIGENPAIR_KERNELS")
	if name != "" {
		if err := kernel.Use(name); err != nil {
			return usage("EIGENPAIR_KERNELS: %w", err)
		}
	}
	c.globals = line.globals
	defer c.endProgress()
	return c.runCommand(parsed)
}

// runCommand runs a parsed command, once it is sure that its outputs lose nothing and show nothing to new readers.
func (c *console) runCommand(parsed *kong.Context) error {
	command := parsed.Selected()
	if ranked, ok := command.Target.Interface().(joiner); ok {
		if err := ranked.join(c); err != nil {
			return err
		}
	}
	files := filesOf(command)
	readers, err := c.protect(files)
	if err != nil {
		return err
	}
	lift := atomicfile.Restrict(readers)
	defer lift()

	err = parsed.Run(c)
	if err == nil && c.world.Leads() {
		markPredictions(files.outputs)
	}
	_, stalled := errors.AsType[*eigen.ConvergenceError](err)
	if stalled && slices.ContainsFunc(command.Flags, func(f *kong.Flag) bool { return f.Name == "tolerance" }) {
		return fmt.Errorf("%w; a --tolerance above that can be met", err)
	}
	return err
}

// decimal reads a whole number in base 10, where kong would take 010 for octal.
func decimal(ctx *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("number", &text); err != nil {
		return err
	}
	if target.CanUint() {
		n, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			return fmt.Errorf("expected a whole number from 0, but got %q", text)
		}
		target.SetUint(n)
		return nil
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		return fmt.Errorf("expected a whole number, but got %q", text)
	}
	target.SetInt(int64(n))
	return nil
}

// isEmpty reports whether an argument is "" or of the form --flag=.
func isEmpty(arg string) bool {
	name, value, assigned := strings.Cut(arg, "=")
	return arg == "" || assigned && value == "" && strings.HasPrefix(name, "--")
}

func version() string {
	name := "(unknown)"
	if build, ok := debug.ReadBuildInfo(); ok {
		name = build.Main.Version
	}
	return fmt.Sprintf("eigenpair %s, %s, %s/%s", name, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// usage returns an error that exits with 2. An argument for %w becomes its cause.
func usage(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	return &eigenpair.InputError{Reason: err.Error(), Err: errors.Unwrap(err)}
}

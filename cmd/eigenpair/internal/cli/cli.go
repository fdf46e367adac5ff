// Package cli is the command line: one file for each command, which turns flags into a
// call of the library and its result into output.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"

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
	Probe      probeCommand      `cmd:"" help:"Fit a classifier to a few labels, and measure it."`
	Certify    certifyCommand    `cmd:"" help:"Bound the best classifier's error, and say what to change."`
	Apply      applyCommand      `cmd:"" help:"Give vectors, and labels, to new items."`
	Similar    similarCommand    `cmd:"" help:"List the nearest items."`
	Cluster    clusterCommand    `cmd:"" help:"Divide the items into well-separated parts."`
	Export     exportCommand     `cmd:"" help:"Write the vectors for other tools."`
	Audit      auditCommand      `cmd:"" help:"Judge anyone's embedding against the optimum."`
	Sweep      sweepCommand      `cmd:"" help:"Compare settings of embed, and recommend one."`
	Info       infoCommand       `cmd:"" help:"Say what a model holds and how it was made."`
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
	if _, bad := errors.AsType[*eigenpair.InputError](err); bad {
		return exitBadInput, explain
	}
	return exitFailure, explain
}

func (c *console) run(args []string) error {
	var line commands
	finished := false // by printing help, the version or completions
	parser := kong.Must(&line, kong.Name("eigenpair"), kong.Writers(c.stdout, c.stderr), kong.Exit(func(int) { finished = true }),
		kong.Description(`Embeddings from "these two things go together", classifiers from a few labels, and a bound on how wrong they can be.`+
			"\n\nExample:\n\n\teigenpair demo"),
		kong.KindMapper(reflect.Int, kong.MapperFunc(decimal)), kong.KindMapper(reflect.Uint64, kong.MapperFunc(decimal)),
		kong.Vars{"version": version()}, kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true}))
	if kongplete.Complete(parser, kongplete.WithPredictor("file", complete.PredictFiles("*"))); finished {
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
		return usage("%v (see --help)", err)
	}
	if line.Threads < 0 || line.Threads > maxThreads {
		return usage("--threads is %d; it must be from 1 to %d", line.Threads, maxThreads)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(line.Threads))
	if name := os.Getenv("EIGENPAIR_KERNELS"); name != "" {
		if err := kernel.Use(name); err != nil {
			return usage("EIGENPAIR_KERNELS: %v", err)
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
	readers, err := c.protect(filesOf(command))
	if err != nil {
		return err
	}
	lift := atomicfile.Restrict(readers)
	defer lift()

	err = parsed.Run(c)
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

func usage(format string, args ...any) error {
	return &eigenpair.InputError{Reason: fmt.Sprintf(format, args...)}
}

// exitOnSignal ends the process at once on an interrupt, whatever it is waiting for.
// Outputs are renamed into place only when whole, so only drafts need removing.
func (c *console) exitOnSignal() (stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		saving := false
		for received := range signals {
			if cancel := c.onInterrupt.Swap(nil); cancel != nil {
				(*cancel)()
				saving = true
				continue
			}
			if saving && received == syscall.SIGHUP { // a closed terminal sends one, and its shell another
				continue
			}
			if atomicfile.Abandon(); !c.follows.Load() {
				fmt.Fprintln(c.stderr, "\neigenpair: interrupted; no file is left half written")
			}
			os.Exit(exitFailure)
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

// interruptible returns a context that the next interrupt ends in place of the process,
// for work that has something to save.
func (c *console) interruptible() (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(c.ctx)
	c.onInterrupt.Store(&cancel)
	return ctx, func() {
		c.onInterrupt.Store(nil)
		cancel()
	}
}

package cli

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/internal/atomicfile"
	"github.com/eigenpair/eigenpair/internal/terminal"
)

// standardStream is the path that stands for standard input or output.
const standardStream = "-"

// An output is a file that a command will write.
type output struct {
	path    string
	format  *format
	updates []string // the paths of the inputs that it may replace
}

// checkOutputs is the one rule for what a command may write. Before any work, it refuses an output that cannot be
// written, that is an input or another output, or that would replace anything but an earlier output of its format.
func (c *console) checkOutputs(outputs []output, inputs []input) error {
	for i, out := range outputs {
		for _, earlier := range outputs[:i] {
			if sameDestination(earlier.path, out.path) {
				return usage("the outputs %s and %s are the same file", earlier.path, out.path)
			}
		}
		if err := out.checkName(); err != nil {
			return err
		}
		if err := out.checkAgainst(inputs); err != nil {
			return err
		}
		check := out.checkFile
		if isStandardOutput(out.path) {
			check = func() error { return c.giveStandardOutput(out) }
		}
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// checkName refuses a table under the name of another format.
func (o output) checkName() error {
	otherFormats := []string{".parquet", ".npy", ".vec", ".json", ".xlsx", ".gz"}
	if (o.format == tableFormat || o.format == toLabelFormat) && slices.Contains(otherFormats, extension(o.path)) {
		return usage("%s would hold CSV: name it .csv or .tsv", o.path)
	}
	return nil
}

func (o output) checkAgainst(inputs []input) error {
	existing, err := statOutput(o.path)
	if err != nil || !existing.Mode().IsRegular() {
		return nil //nolint:nilerr // nothing is there to lose
	}
	for _, in := range inputs {
		if !os.SameFile(existing, in.status) || slices.Contains(o.updates, in.path) {
			continue
		}
		if !in.inFolder || o.format.readFromFolders {
			return usage("%s is an input, and writing to it would lose it: choose another name", o.path)
		}
	}
	return nil
}

func (o output) checkFile() error {
	if err := atomicfile.Check(o.path); err != nil {
		return usage("%w", err)
	}
	if !o.format.streams && leadsTo(o.path, os.Stderr) {
		return usage("%s is standard error, where notes would be mixed into %s", o.path, o.format.name)
	}
	existing, err := os.Stat(o.path)
	if err != nil || !existing.Mode().IsRegular() || existing.Size() == 0 || leadsTo(o.path, os.Stderr) {
		return nil //nolint:nilerr // nothing is there to lose
	}
	reason := o.format.objection(o.path)
	if reason != "" {
		return usage("%s %s, and writing to it would lose it: choose another name, or remove it first", o.path, reason)
	}
	return nil
}

// giveStandardOutput lets an output have the stream to itself, in place of the summary.
func (c *console) giveStandardOutput(out output) error {
	switch {
	case out.path == standardStream && !out.format.streams:
		return usage("this output needs a file name; it cannot go to standard output")
	case c.JSON:
		return usage("--json and an output of %s both want standard output", out.path)
	case out.format.binary && terminal.Is(os.Stdout):
		return usage("%s is a terminal, which cannot show %s", out.path, out.format.name)
	case !out.format.streams && leadsTo(out.path, os.Stderr):
		c.Quiet = true
	}
	c.table = c.stdout
	c.stdout = io.Discard
	return nil
}

func statOutput(path string) (fs.FileInfo, error) {
	if path == standardStream {
		return os.Stdout.Stat()
	}
	return os.Stat(path)
}

func isStandardOutput(path string) bool { return path == standardStream || leadsTo(path, os.Stdout) }

// leadsTo reports whether path is another name of an open stream. The null device can be shared, so it is none.
func leadsTo(path string, stream *os.File) bool {
	named, err := os.Stat(path)
	open, openErr := stream.Stat()
	return err == nil && openErr == nil && os.SameFile(named, open) && !sameFile(path, os.DevNull)
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, secondErr := os.Stat(b)
	return err == nil && secondErr == nil && os.SameFile(first, second)
}

// sameDestination reports whether two paths lead to one file, which need not exist yet.
func sameDestination(a, b string) bool {
	if sameFile(a, b) {
		return !sameFile(a, os.DevNull)
	}
	if isStandardOutput(a) && isStandardOutput(b) {
		return true
	}
	folderA, nameA := filepath.Split(atomicfile.Target(a))
	folderB, nameB := filepath.Split(atomicfile.Target(b))
	ignoresCase := runtime.GOOS == "darwin" || runtime.GOOS == "windows"
	sameName := nameA == nameB || ignoresCase && strings.EqualFold(nameA, nameB)
	return sameName && sameFile(folderA+".", folderB+".")
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

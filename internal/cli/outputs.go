package cli

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair/internal/atomicfile"
	"github.com/eigenpair/eigenpair/internal/sheet"
	"github.com/eigenpair/eigenpair/internal/terminal"
)

// checkOutput refuses, before any work, an output that cannot be written or would replace
// one of the inputs. An empty path is no output.
func checkOutput(path string, inputs ...string) error {
	if path == "" {
		return nil
	}
	if path == "-" {
		return usage("this output needs a file name; it cannot go to standard output")
	}
	if output, err := os.Stat(path); err == nil && output.Mode().IsRegular() {
		for _, input := range inputs {
			if status, err := os.Stat(input); err == nil && os.SameFile(output, status) {
				return usage("%s is an input, and writing to it would lose it: choose another name", path)
			}
		}
	}
	if err := atomicfile.Check(path); err != nil {
		return usage("%v", err)
	}
	return nil
}

// checkTable is checkStream for a table, which must not bear the name of another format.
func (c *console) checkTable(path string, inputs ...string) error {
	if slices.Contains([]string{".parquet", ".npy", ".vec", ".json", ".xlsx", ".gz"}, strings.ToLower(filepath.Ext(path))) {
		return usage("%s would hold CSV: name it .csv or .tsv", path)
	}
	return c.checkStream(path, inputs...)
}

// checkStream is checkOutput, but "-" sends the output to standard output in place of the summary.
func (c *console) checkStream(path string, inputs ...string) error {
	if path != "-" {
		return checkOutput(path, inputs...)
	}
	if c.JSON {
		return usage("--json and an output of - both want standard output")
	}
	c.table, c.stdout = c.stdout, io.Discard
	return nil
}

// writeTable writes CSV, or TSV if the name ends so.
func (c *console) writeTable(path string, rows func(w *sheet.Writer)) error {
	separator := byte(',')
	if strings.EqualFold(filepath.Ext(path), ".tsv") {
		separator = '\t'
	}
	fill := func(out io.Writer) error {
		w := sheet.NewWriter(out, separator)
		rows(w)
		return w.Flush()
	}
	if path == "-" {
		return terminal.Write(c.table, fill)
	}
	return atomicfile.Write(path, fill)
}

// cell spells a score for a table.
func cell[T ~float32 | ~float64](value T) string {
	return strconv.FormatFloat(float64(value), 'g', -1, 32)
}

package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/eigenpair/eigenpair/internal/atomicfile"
)

// A label that a person corrects in a table of predictions leaves no trace in the table. So we mark each such table
// when we write it: its time of modification ends in these digits, which saving it again changes.
const untouchedMark = 731_900 * time.Nanosecond // past the millisecond, in the steps of 100 ns that NTFS keeps

var predictionsHeader = regexp.MustCompile(`^id[^\n]*[,\t]label[,\t]confidence\b`)

// holdsPredictions reports whether an output's path leads to a table of predicted labels.
func (o output) holdsPredictions() (status fs.FileInfo, holds bool) {
	const longestHeader = 1 << 16
	status, err := os.Stat(o.path)
	if err != nil || !status.Mode().IsRegular() || isStandardOutput(o.path) {
		return nil, false
	}
	file, err := os.Open(o.path)
	if err != nil {
		return nil, false
	}
	defer file.Close() //nolint:errcheck // it was only read
	header := make([]byte, longestHeader)
	n, _ := io.ReadFull(file, header) // a short file is no fault
	return status, predictionsHeader.Match(header[:n])
}

func marked(t time.Time) time.Time { return t.Truncate(time.Millisecond).Add(untouchedMark) }

// markPredictions marks the tables of predictions that a command wrote. Where that fails, the next run keeps a copy.
func markPredictions(outputs []output) {
	for _, out := range outputs {
		if status, holds := out.holdsPredictions(); holds {
			_ = os.Chtimes(out.path, time.Time{}, marked(status.ModTime()))
		}
	}
}

// keepCorrections copies each table of predictions that is about to be replaced, unless it has our mark.
func (c *console) keepCorrections(outputs []output) error {
	for _, out := range outputs {
		status, holds := out.holdsPredictions()
		if !holds || status.ModTime().Equal(marked(status.ModTime())) {
			continue
		}
		kept, err := keepCopy(out.path, status)
		if err != nil {
			return err
		}
		c.note(fmt.Sprintf("%s may hold corrections, since it was saved or copied after it was written; "+
			"it is kept as %s", out.path, kept))
	}
	return nil
}

// keepCopy returns the first of NAME.old.csv, NAME.old2.csv, … that holds the file's bytes, or that was free for them.
func keepCopy(path string, status fs.FileInfo) (kept string, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	var readers atomicfile.Readers
	readers.Add(status)
	defer atomicfile.Restrict(readers)()
	for n, suffix := 2, ".old"; ; n, suffix = n+1, fmt.Sprint(".old", n) {
		kept = strings.TrimSuffix(path, filepath.Ext(path)) + suffix + filepath.Ext(path)
		if _, err := os.Lstat(kept); errors.Is(err, fs.ErrNotExist) {
			return kept, atomicfile.Write(kept, func(w io.Writer) error {
				_, err := w.Write(content)
				return err
			})
		}
		earlier, err := os.ReadFile(kept)
		if err != nil || bytes.Equal(earlier, content) {
			return kept, err
		}
	}
}

package dataset

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
)

// A reader reads a file and spells the result as one line, for comparison.
type reader func(ctx context.Context, path string, opts Options) (string, error)

func spelled[T any](read func(context.Context, string, Options) (T, error), spell func(T) []string) reader {
	return func(ctx context.Context, path string, opts Options) (string, error) {
		result, err := read(ctx, path, opts)
		if err != nil {
			return "", err
		}
		return strings.Join(spell(result), " | "), nil
	}
}

var (
	asPairs = spelled(ReadPairs, func(p *eigenpair.Pairs) []string {
		return spellLinks(p.IDs, p.IDs, p.First, p.Second, p.Weights)
	})
	asGroups  = spelled(ReadGroups, spellGroups)
	asBaskets = spelled(ReadBaskets, spellGroups)
	asText    = spelled(ReadText, spellGroups)
	asLabels  = spelled(ReadLabels, func(labels []eigenpair.Label) (rows []string) {
		for _, label := range labels {
			rows = append(rows, label.ID+"="+label.Class)
		}
		return rows
	})
	asTable = spelled(ReadTable, func(table *eigenpair.Table) []string {
		var names []string
		for _, column := range table.Columns {
			if column.Categories != nil {
				column.Name += fmt.Sprint(column.Categories)
			}
			names = append(names, column.Name)
		}
		rows := spellVectors(&eigenpair.Vectors{IDs: table.IDs, K: len(names), Values: table.Values})
		return append([]string{strings.Join(names, ",")}, rows...)
	})
	asVectors   = spelled(ReadVectors, spellVectors)
	asQuestions = spelled(ReadQuestions, func(questions []eigenpair.Question) (rows []string) {
		for _, q := range questions {
			rows = append(rows, fmt.Sprint(q))
		}
		return rows
	})
)

func spellLinks(firstIDs, secondIDs []string, first, second []int32, weights []float32) (rows []string) {
	for i := range first {
		row := firstIDs[first[i]] + ">" + secondIDs[second[i]]
		if weights != nil {
			row += fmt.Sprint(":", weights[i])
		}
		rows = append(rows, row)
	}
	return rows
}

func spellGroups(g *eigenpair.Groups) []string {
	return spellLinks(g.GroupIDs, g.ItemIDs, g.Group, g.Item, g.Weights)
}

func spellVectors(v *eigenpair.Vectors) (rows []string) {
	for i, id := range v.IDs {
		rows = append(rows, id+fmt.Sprint(v.Row(i)))
	}
	return rows
}

// A fileCase is a file and what reading it must give.
type fileCase struct {
	name    string // with an extension, it is also the file's
	content string
	opts    Options
	want    string // the result, or part of the error
	line    int    // of the error
	note    string // part of a note
	fails   bool
}

func check(t *testing.T, read reader, cases []fileCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			c.verify(t, read, tempFile(t, "data"+filepath.Ext(c.name), c.content))
		})
	}
}

func (c fileCase) verify(t *testing.T, read reader, path string) {
	t.Helper()
	var notes []string
	c.opts.Note = func(note string) { notes = append(notes, note) }
	got, err := read(t.Context(), path, c.opts)
	_, _, piped := portions(t, 1, read, os.DevNull, Options{})
	divides := strings.Contains(fmt.Sprint(piped), "`Job`")
	if divides && path != grid.StandardStream && len(c.content) < grid.BlockBytes {
		wantPortions(t, 3, read, path, c.opts) // for the readers that ranks share
	}
	if c.fails || c.line > 0 {
		bad, ok := errors.AsType[*eigenpair.InputError](err)
		if !ok || bad.File == "" || bad.Line != c.line || !strings.Contains(bad.Reason, c.want) {
			t.Fatalf("got %q and error %v; want bad input at line %d that says %q", got, err, c.line, c.want)
		}
		return
	}
	if err != nil || got != c.want {
		t.Fatalf("got  %q, error %v\nwant %q\nnotes %q", got, err, c.want, notes)
	}
	if len(notes) == 0 || !strings.Contains(strings.Join(notes, "\n"), c.note) {
		t.Errorf("notes %q do not say %q", notes, c.note)
	}
}

func tempFile(tb testing.TB, name, content string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

func contentOf(tb testing.TB, path string) string {
	tb.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return string(content)
}

func gzipped(content string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(content)) // a buffer cannot fail
	_ = w.Close()
	return packed.String()
}

func columns(names ...string) Options { return Options{Columns: names} }

// numbered returns count lines, each made by formatting its number from 0.
func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// utf16 returns ASCII text in UTF-16, with a byte-order mark.
func utf16(text string) string {
	return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"
}

package dataset

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/ranks/rankstest"
)

// portions returns what each rank reads, and the leader's notes.
func portions(t *testing.T, size int, read reader, path string, opts Options) (rows, notes []string, err error) {
	rows = make([]string, size)
	err = rankstest.Run(t, size, func(w *ranks.World) (err error) {
		opts := opts
		if opts.Note = nil; w.Leads() {
			opts.Note = func(note string) { notes = append(notes, note) }
		}
		own := opts
		own.Job = &ranks.Job{Ranks: w}
		rows[w.Rank()], err = read(t.Context(), path, own)
		return err
	})
	return rows, notes, err
}

// wantPortions checks that the ranks together read what one process does, or fail as it does.
// It returns the number of those that have rows.
func wantPortions(t *testing.T, size int, read reader, path string, opts Options) (busy int) {
	t.Helper()
	opts.Note = nil
	want, wantErr := read(t.Context(), path, opts)
	rows, _, err := portions(t, size, read, path, opts)
	rows = slices.DeleteFunc(rows, func(rows string) bool { return rows == "" })
	// A portion whose weights are all 1 has none.
	spell := func(rows ...string) string { return strings.ReplaceAll(strings.Join(rows, " | ")+" ", ":1 ", " ") }
	switch {
	case wantErr != nil && err == nil && len(rows) == 0: // that there are none is for the library to say
	case fmt.Sprint(err) != fmt.Sprint(wantErr):
		t.Errorf("%d ranks: got the error %v, want %v", size, err, wantErr)
	case err == nil && spell(rows...) != spell(want):
		t.Errorf("%d ranks: got %.200q, want %.200q", size, rows, want)
	}
	return len(rows)
}

func TestRanksReadEachRowOnce(t *testing.T) {
	long := numbered("left%[1]d,right%[1]d\n", 3000)
	for name, c := range map[string]struct {
		read    reader
		content string
	}{
		"plain.csv":    {asPairs, long},
		"preamble.csv": {asPairs, "\ufeff" + numbered("# remark %d\n", 20) + "from,to\n" + long},
		"unended.csv":  {asGroups, strings.TrimSpace(long)},
		"windows.csv":  {asBaskets, strings.ReplaceAll(long, "\n", "\r\n\r\r\n")},
		"messages.txt": {asText, numbered("message number %d\n\n", 1000)},
		"weights.csv":  {asPairs, numbered("a%d,b,1\n", 1000) + "a,b,2.5\n"},
	} {
		for size := 1; size <= 4; size++ {
			if busy := wantPortions(t, size, c.read, tempFile(t, name, c.content), Options{}); busy != size {
				t.Errorf("%s: %d of %d ranks have rows", name, busy, size)
			}
		}
	}
}

func TestRanksShareWhatCannotBeSought(t *testing.T) {
	// Every cut falls within a quoted cell, which looks like rows.
	quoted := numbered("\"%d"+strings.Repeat("\nx,y", 4000)+"\",z\n", 41)
	for name, content := range map[string]string{"quoted.csv": quoted,
		"wide.csv": utf16(numbered("a%d,b\n", 150_000))} {
		if busy := wantPortions(t, 3, asPairs, tempFile(t, name, content), Options{Header: HeaderAbsent}); busy < 2 {
			t.Errorf("%s: %d ranks have rows", name, busy)
		}
	}
}

func TestRanksReportTheFirstFault(t *testing.T) {
	good := numbered("a%d,b,1\n", 1000)
	for _, fault := range []string{"a,b,-1\n", "a\n", "a,\xff,1\n", "\"a,b,1\n"} {
		path := tempFile(t, "faulty.csv", good+good+fault+good+fault)
		_, _, err := portions(t, 4, asPairs, path, Options{})
		if err == nil || !strings.Contains(err.Error(), "line 2001") {
			t.Errorf("%q: got the error %v", fault, err)
		}
	}
	_, _, err := portions(t, 2, asPairs, "-", Options{})
	if err == nil || !strings.Contains(err.Error(), "not a pipe") {
		t.Errorf("standard input: got the error %v", err)
	}
}

func TestRanksNoteOnlyIDsThatNoRankKeeps(t *testing.T) {
	path := tempFile(t, "zeros.csv", "kept,lost,0\n"+numbered("a%d,b,1\n", 100)+"kept,b,1\n")
	_, notes, err := portions(t, 3, asPairs, path, Options{})
	if err != nil || len(notes) != 2 || !strings.HasSuffix(notes[1], `weight 0: "lost"`) {
		t.Errorf("got the notes %q and the error %v", notes, err)
	}
}

func TestRanksShareParquetParts(t *testing.T) {
	type pair struct {
		Source, Target int64
		Weight         float64
	}
	folder, next := t.TempDir(), int64(0)
	write := func(part, count int, weight float64) {
		rows := make([]pair, count)
		for i := range rows {
			rows[i], next = pair{next, next + 1, weight}, next+1
		}
		path := filepath.Join(folder, fmt.Sprint("part-", part, ".parquet"))
		if err := parquet.WriteFile(path, rows, parquet.MaxRowsPerRowGroup(70)); err != nil {
			t.Fatal(err)
		}
	}
	for part, count := range []int{0, 500, 3, 0, 200} {
		write(part, count, 2)
	}
	for size := 1; size <= 4; size++ {
		if busy := wantPortions(t, size, asBaskets, folder, Options{}); busy != size {
			t.Errorf("%d of %d ranks have rows", busy, size)
		}
	}
	write(5, 1, -1)
	wantPortions(t, 3, asPairs, folder, Options{})
	if err := os.Truncate(filepath.Join(folder, "part-4.parquet"), 100); err != nil {
		t.Fatal(err)
	}
	wantPortions(t, 3, asPairs, folder, Options{})
}

func TestRanksNoteAFirstRowThatNoOtherRankHas(t *testing.T) {
	body := "alpha,omega\n" + strings.Repeat("ann,bob\nbob,cy\n", 100)
	for content, want := range map[string]bool{body: true, body + "ann,omega\n": false} {
		for _, read := range []reader{asPairs, asGroups} {
			_, notes, err := portions(t, 3, read, tempFile(t, "data.csv", content), Options{})
			if err != nil || strings.Contains(strings.Join(notes, ""), "looks like a header") != want {
				t.Errorf("got the notes %q and the error %v", notes, err)
			}
		}
	}
}

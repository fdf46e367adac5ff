package text

import (
	"io"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// In returns the text files of a folder: those named .txt, .text, .md or .eml, or with no extension.
func In(s *grid.Source) []grid.File { return s.Folder.With(".txt", ".text", ".md", ".eml", "") }

// IsFolder reports whether messages are wanted, and the source is a folder of text files.
func IsFolder(s *grid.Source) bool { return s.Purpose == grid.ForText && len(In(s)) > 0 }

// OpenFolder gives a row for each text file: its path within the folder, and all that it says.
func OpenFolder(s *grid.Source) (*grid.Grid, error) {
	files := In(s)
	others := s.Folder.Others
	for i, next := 0, 0; i < len(s.Folder.Files); i++ {
		if next < len(files) && files[next] == s.Folder.Files[i] {
			next++
		} else {
			others.Add(grid.Quote(s.Folder.Files[i].ID))
		}
	}
	others.Report(s, "passed over "+grid.Plural(others.Count, "other file"))
	s.Size = int64(len(files)) // progress counts files
	rows := &fileRows{source: s, files: files}
	g := &grid.Grid{Source: s, Cursor: rows, Format: "a folder of " + grid.Plural(len(files), "text file")}
	g.SetNames([]string{"id", "text"})
	return g, nil
}

// fileRows is a cursor over text files.
type fileRows struct {
	source *grid.Source
	files  []grid.File
	done   int
	cells  [2]string
}

func (f *fileRows) Next() error {
	if f.done == len(f.files) {
		return io.EOF
	}
	file := f.files[f.done]
	f.done++
	options := grid.Options{Encoding: f.source.Encoding, Model: f.source.Model}
	s := grid.NewSource(f.source.Ctx, file.Path, grid.ForText, options)
	defer s.Close()
	message, err := readAll(s)
	if err != nil {
		return s.Blame(err)
	}
	f.cells = [2]string{file.ID, ident.Clean(message)}
	return f.source.Advance(int64(f.done))
}

func readAll(s *grid.Source) (string, error) {
	if err := s.Open(); err != nil {
		return "", err
	}
	l, err := NewLines(s)
	var message strings.Builder
	for ; err == nil && l.text != ""; err = l.extend() {
		message.WriteString(l.text)
		l.Number += countLines(l.text)
		l.text = ""
		if message.Len() > grid.MaxLineBytes {
			return "", fault.Limitf("the message is longer than the limit of %d MiB", grid.MaxLineBytes>>20)
		}
	}
	return message.String(), err
}

// KeepPortion limits the cursor to an even share of the files.
func (f *fileRows) KeepPortion(g *grid.Grid) error {
	w := g.Portion.World
	lo, hi := ranks.Even(w, len(f.files)).Own(w)
	f.files = slices.Clip(f.files[lo:hi])
	g.Rows = lo
	g.Size = int64(hi - lo)
	return nil
}

func (f *fileRows) Len() int                   { return len(f.cells) }
func (f *fileRows) Line() int                  { return 0 }
func (f *fileRows) Text(column int) string     { return f.cells[column] }
func (f *fileRows) Number(int) (float64, bool) { return 0, false }

package dataset

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/eigenpair/eigenpair/internal/ranks"
)

// A portion is the consecutive rows that one rank of an MPI job reads. Every rank works out
// the layout from the top of the file, so all read it alike. The zero value is the whole file.
type portion struct {
	world *ranks.World
	// place compares the current row with the portion: below 0 before it, above 0 after it.
	// It is nil if the cursor yields no other rows.
	place func() int
	later []func(*ranks.World) // steps that all ranks take together, once all have read
}

// errDividedRow means that a quoted cell runs over the line at which two portions meet.
var errDividedRow = errors.New("a row lies in two portions")

func (p purpose) divides() bool {
	return p.joins() || p == forBaskets || p == forText || p == forLabels
}

// whole reports whether this process reads all the rows.
func (s *source) whole() bool { return s.portion.world == nil }

// together runs a step that looks at all the rows: now or, on ranks, once all have read theirs.
func (s *source) together(step func(*ranks.World)) {
	if s.whole() {
		step(nil)
		return
	}
	s.portion.later = append(s.portion.later, step)
}

// readPortion returns what build makes of this rank's rows. A fault is reported by the
// lowest rank that finds one, so it is the first in the file.
func readPortion[T any](ctx context.Context, w *ranks.World, path string, opts Options, p purpose, build func(*grid) (T, error)) (result T, err error) {
	var notes []string
	note := opts.Note
	opts.Note = func(text string) { notes = append(notes, text) }
	attempt := func(seek bool) error {
		s := &source{Options: opts, ctx: ctx, name: path, purpose: p, portion: portion{world: w}}
		defer s.close()
		g, err := s.openPortion(seek)
		if err != nil {
			return err
		}
		result, err = build(g)
		if err = w.Agree(err); ranks.Any(w, errors.Is(err, errDividedRow)) {
			return errDividedRow
		} else if err != nil {
			return s.blame(err)
		}
		for _, step := range s.portion.later {
			step(w)
		}
		return nil
	}
	if err = attempt(true); errors.Is(err, errDividedRow) {
		notes, err = nil, attempt(false)
	}
	all := slices.Concat(ranks.Collect(w, notes)...)
	for i, text := range all {
		if note != nil && slices.Index(all, text) == i {
			note(text)
		}
	}
	return result, err
}

// openPortion returns a grid that is limited to this rank's rows.
func (s *source) openPortion(seek bool) (g *grid, err error) {
	w := s.portion.world
	if info, missing := os.Stat(s.name); s.name == standardStream || missing == nil && !info.Mode().IsRegular() && !info.IsDir() {
		err = errors.New("--mpi reads a file that all ranks can open, not a pipe")
	} else {
		g, err = s.openGrid()
	}
	if err = w.Agree(err); err != nil {
		return nil, s.blame(err)
	}
	if sizes := ranks.All(w, s.size); slices.Min(sizes) != slices.Max(sizes) {
		return nil, s.faultAt(0, "the ranks see files of different sizes under this name")
	}
	switch cursor := g.cursor.(type) {
	case *parquetRows:
		err = cursor.keepPortion(g)
	case *delimited:
		// Labels, and messages in a table, may be named by their row, which only counting tells.
		if seek && s.purpose != forLabels && (s.purpose != forText || !cursor.quotes) && cursor.canSeek() {
			err = cursor.keepPortion(g)
			break
		}
		s.sift()
	default:
		s.sift()
	}
	if err != nil {
		return nil, s.blame(err)
	}
	return g, nil
}

// sift is for a file that must be read from its start. A row belongs to the rank whose
// share of the stored bytes has been reached.
func (s *source) sift() {
	w := s.portion.world
	s.portion.place = func() int { return int(min(s.done, s.size)*int64(w.Size())/(s.size+1)) - w.Rank() }
}

// canSeek reports whether the file holds the text as it is read, with lines that end in \n.
func (l *lines) canSeek() bool {
	var first [1]byte
	if s := l.source; s.file != nil && !l.lossy {
		_, _ = s.file.ReadAt(first[:], 0)                        // a failure comes again at the next read
		return first[0] < 0xfe && strings.Contains(l.text, "\n") // not UTF-16
	}
	return false
}

// keepPortion limits the cursor to the lines that start in this rank's share of the bytes.
func (d *delimited) keepPortion(g *grid) error {
	s, w := d.source, d.source.portion.world
	start, end, count, err := s.linesWithin(s.size*int64(w.Rank())/int64(w.Size()), s.size*int64(w.Rank()+1)/int64(w.Size()))
	if err := w.Agree(err); err != nil {
		return err
	}
	before, upTo := ranks.Held(w, count).Own(w)
	if d.endLine = upTo + 1; end == s.size && start < end {
		d.endLine = math.MaxInt // the last line may lack its end
	}
	if d.lines.number <= before { // or else the portion starts within the preamble
		s.in.Reset(meter{io.NewSectionReader(s.file, start, s.size-start), s})
		*d.lines = lines{source: s, number: before + 1, decoded: transform.NewReader(s.in, encoding.UTF8Validator)}
		s.done, end = 0, end-start
		g.rows = before // or fewer: all that counts is that the next row is not the first
	}
	s.size = end
	return nil
}

// linesWithin finds the lines that start from lo up to hi, and counts their ends.
func (s *source) linesWithin(lo, hi int64) (start, end int64, count int, err error) {
	if start, err = s.lineFrom(lo); err != nil {
		return 0, 0, 0, err
	}
	if end, err = s.lineFrom(hi); err != nil {
		return 0, 0, 0, err
	}
	block := make([]byte, blockBytes)
	for at := start; at < end; {
		text := block[:min(blockBytes, end-at)]
		if _, err := s.file.ReadAt(text, at); err != nil {
			return 0, 0, 0, err
		}
		if whole := bytes.TrimRight(text, "\r"); len(whole) > 0 { // a final \r may be half a line end
			text = whole
		}
		count, at = count+countLines(string(text)), at+int64(len(text))
	}
	return start, end, count, nil
}

// lineFrom returns the first offset from at on that follows a \n or is an end of the file.
func (s *source) lineFrom(at int64) (int64, error) {
	if at == 0 {
		return 0, nil
	}
	at--
	for in := bufio.NewReader(io.NewSectionReader(s.file, at, s.size-at)); ; {
		line, err := in.ReadSlice('\n')
		if at += int64(len(line)); !errors.Is(err, bufio.ErrBufferFull) {
			return at, unlessEOF(err)
		}
	}
}

// keepPortion limits the cursor to an even share of the rows. The ranks count them together,
// from the footers, and none reads the parts and row groups outside its share.
func (p *parquetRows) keepPortion(g *grid) error {
	w, counts := g.portion.world, make([]int, len(p.all))
	var err error
	for i := w.Rank(); i < len(counts) && err == nil; i += w.Size() {
		counts[i], err = p.all[i].countRows()
	}
	if err := w.Agree(err); err != nil {
		return err
	}
	total := 0
	for _, count := range ranks.Sum(w, counts) {
		total += count
	}
	lo, hi := ranks.Even(w, total).Own(w)
	p.closePart()
	p.parts, p.batch, p.before = p.all, nil, 0
	for ; len(counts) > 0 && g.rows+counts[0] <= lo; counts = counts[1:] {
		g.rows, p.parts = g.rows+counts[0], p.parts[1:]
	}
	g.size = g.size/int64(w.Size()) + 1
	p.skips = func(rows int) bool {
		if rows < 0 || g.rows+rows > lo {
			return false
		}
		g.rows += rows
		return true
	}
	g.portion.place = func() int { return oneIf(g.rows > hi) - oneIf(g.rows <= lo) }
	return nil
}

func (part parquetPart) countRows() (int, error) {
	if part.content == nil {
		file, err := os.Open(part.path)
		if err != nil {
			return 0, part.damaged(err)
		}
		defer file.Close() //nolint:errcheck // it was only read
		part.content = file
	}
	footer, err := readFooter(io.NewSectionReader(part.content, 0, part.size))
	if err == nil && (footer.NumRows < 0 || footer.NumRows > maxRows) {
		err = errRowCount
	}
	if err != nil {
		return 0, part.damaged(err)
	}
	return int(footer.NumRows), nil
}

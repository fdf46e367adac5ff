package text

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// KeepPortion limits the cursor to the lines that start in this rank's share of the bytes.
func (d *delimited) KeepPortion(g *grid.Grid) error {
	s, w := d.source, d.source.Portion.World
	// Labels, the rows of a matrix and messages in a table may be named by their row, which only counting tells.
	countsRows := s.Purpose == grid.ForLabels || s.Layout == grid.Matrix ||
		s.Purpose == grid.ForText && g.Format != PlainFormat
	if countsRows || s.File == nil || d.recoded {
		s.Sift()
		return nil
	}
	offset := func(rank int) int64 { return s.Size * int64(rank) / int64(w.Size()) }
	start, end, count, err := linesWithin(s, offset(w.Rank()), offset(w.Rank()+1))
	if err := w.Agree(err); err != nil {
		return err
	}
	before, upTo := ranks.Held(w, count).Own(w)
	d.endLine = upTo + 1
	if end == s.Size && start < end {
		d.endLine = math.MaxInt // the last line may lack its end
	}
	if d.Lines.Number > before { // the portion starts within the preamble
		s.Size = end
		return nil
	}
	s.Skip(start, end)
	*d.Lines = Lines{source: s, Number: before + 1, decoded: transform.NewReader(s.In, encoding.UTF8Validator)}
	g.Rows = before // or fewer: all that counts is that the next row is not the first
	return nil
}

// linesWithin finds the lines that start from lo up to hi, and counts their ends.
func linesWithin(s *grid.Source, lo, hi int64) (start, end int64, count int, err error) {
	if start, err = lineFrom(s, lo); err != nil {
		return 0, 0, 0, err
	}
	if end, err = lineFrom(s, hi); err != nil {
		return 0, 0, 0, err
	}
	block := make([]byte, grid.BlockBytes)
	for at := start; at < end; {
		text := block[:min(grid.BlockBytes, end-at)]
		if _, err := s.File.ReadAt(text, at); err != nil {
			return 0, 0, 0, err
		}
		whole := bytes.TrimRight(text, "\r") // a final \r may be half a line end
		if len(whole) > 0 {
			text = whole
		}
		count += countLines(string(text))
		at += int64(len(text))
	}
	return start, end, count, nil
}

// lineFrom returns the first offset from at on that follows a \n or is an end of the file.
func lineFrom(s *grid.Source, at int64) (int64, error) {
	if at == 0 {
		return 0, nil
	}
	at--
	for in := bufio.NewReader(io.NewSectionReader(s.File, at, s.Size-at)); ; {
		line, err := in.ReadSlice('\n')
		at += int64(len(line))
		if !errors.Is(err, bufio.ErrBufferFull) {
			return at, grid.UnlessEOF(err)
		}
	}
}

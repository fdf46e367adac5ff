package parquet

import (
	"io"
	"os"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// KeepPortion limits the cursor to an even share of the rows. The ranks count them together,
// from the footers, and none reads the parts and row groups outside its share.
func (p *parquetRows) KeepPortion(g *grid.Grid) error {
	w, counts := g.Portion.World, make([]int, len(p.all))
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
	for ; len(counts) > 0 && g.Rows+counts[0] <= lo; counts = counts[1:] {
		g.Rows, p.parts = g.Rows+counts[0], p.parts[1:]
	}
	g.Size = g.Size/int64(w.Size()) + 1
	p.skips = func(rows int) bool {
		if rows < 0 || g.Rows+rows > lo {
			return false
		}
		g.Rows += rows
		return true
	}
	g.Portion.Place = func() int { return grid.OneIf(g.Rows > hi) - grid.OneIf(g.Rows <= lo) }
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
	if err == nil && (footer.NumRows < 0 || footer.NumRows > grid.MaxRows) {
		err = errRowCount
	}
	if err != nil {
		return 0, part.damaged(err)
	}
	return int(footer.NumRows), nil
}

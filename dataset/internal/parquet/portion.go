package parquet

import (
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// A divider is a cursor over rows that can go straight to a rank's own.
type divider struct {
	grid.Cursor
	rows *rows
}

// KeepPortion limits the cursor to an even share of the rows. The ranks count them together,
// from the footers, and none reads the parts and row groups outside its share.
func (d divider) KeepPortion(g *grid.Grid) error {
	r := d.rows
	w := g.Portion.World
	counts := make([]int, len(r.all))
	var err error
	for i := w.Rank(); i < len(counts) && err == nil; i += w.Size() {
		counts[i], err = r.all[i].countRows()
	}
	if err := w.Agree(err); err != nil {
		return err
	}
	total := 0
	for _, count := range ranks.Sum(w, counts) {
		total += count
	}
	lo, hi := ranks.Even(w, total).Own(w)
	if err := r.Rewind(); err != nil {
		return err
	}
	for ; len(counts) > 0 && g.Rows+counts[0] <= lo; counts = counts[1:] {
		g.Rows += counts[0]
		r.parts = r.parts[1:]
	}
	g.Size = g.Size/int64(w.Size()) + 1
	r.skips = func(rows int) bool {
		if g.Rows+rows > lo {
			return false
		}
		g.Rows += rows
		return true
	}
	g.Portion.Place = func() int { return grid.OneIf(g.Rows > hi) - grid.OneIf(g.Rows <= lo) }
	return nil
}

func (p part) countRows() (int, error) {
	content, closeFile, err := p.open()
	defer closeFile()
	if err != nil {
		return 0, p.blame(err)
	}
	f, err := readFooter(content)
	if err != nil {
		return 0, p.blame(err)
	}
	return int(f.Rows), nil
}

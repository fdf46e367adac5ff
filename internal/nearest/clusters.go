package nearest

import (
	"math"
	"math/bits"

	"github.com/eigenpair/eigenpair/internal/parallel"
)

// A frame's screen cannot tell apart rows that are much nearer to each other than to its centre: equal rows, or those
// with −99999 in the same columns. All their pairs would be measured one by one. So an index gives each large
// cluster of that sort an index, and hence a frame, of its own. This affects only the speed.

// atCentre is the grid cell of the rows that equal the frame's centre.
const atCentre = 0

// gridCell hashes a row's place on a grid, whose spacing is about 1/64 of its largest offset from the centre.
func (f *frame) gridCell(row []float32) uint64 {
	largest := f.largestOffset(row)
	if largest == 0 {
		return atCentre
	}
	_, exponent := math.Frexp(largest)
	scale := math.Ldexp(64, -exponent)
	hash := uint64(exponent)
	for j, value := range row {
		step := int64((float64(value)-f.centre[j])*scale + 64.5)
		hash = (bits.RotateLeft64(hash, 5) + uint64(step)) * 0x9e3779b97f4a7c15
	}
	return hash | 1
}

// crowdedCells returns the rows in each grid cell that has at least a block of them.
func (x *Index) crowdedCells() map[uint64][]int32 {
	// Most data has none, which a sample shows.
	const stride, leastSampled = 31, 3
	members := map[uint64][]int32{}
	sampled := map[uint64]int{}
	for i := 0; i < x.rows.Rows; i += stride {
		cell := x.frame.gridCell(x.rows.Row(i))
		sampled[cell]++
		if sampled[cell] == leastSampled {
			members[cell] = nil
		}
	}
	if len(members) == 0 {
		return nil
	}
	cells := make([]uint64, x.rows.Rows)
	parallel.For(len(cells), 4*blockSize, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			cells[i] = x.frame.gridCell(x.rows.Row(i))
		}
	})
	for i, cell := range cells {
		if rows, ok := members[cell]; ok {
			members[cell] = append(rows, int32(i))
		}
	}
	for cell, rows := range members {
		if len(rows) < blockSize {
			delete(members, cell)
		}
	}
	return members
}

// split makes a part of each crowded cell, and a last one of all other rows.
func (x *Index) split(crowded map[uint64][]int32) {
	x.partOf = map[uint64]int{}
	taken := make([]bool, x.rows.Rows)
	for cell, rows := range crowded {
		for _, i := range rows {
			taken[i] = true
		}
		x.partOf[cell] = len(x.parts)
		switch {
		case cell == atCentre:
			x.parts = append(x.parts, equalRows{x.rows.Row(int(rows[0])), x.idsOf(rows)})
		case len(rows) == x.rows.Rows: // only by a collision of hashes
			x.parts = append(x.parts, newFlatIndex(x.rows, x.ids))
		default:
			x.parts = append(x.parts, newIndex(gather(x.rows, rows), x.idsOf(rows)))
		}
	}
	var rest []int32
	for i := range taken {
		if !taken[i] {
			rest = append(rest, int32(i))
		}
	}
	x.parts = append(x.parts, newFlatIndex(gather(x.rows, rest), x.idsOf(rest)))
}

func (x *Index) idsOf(rows []int32) []int32 {
	ids := make([]int32, len(rows))
	for i, row := range rows {
		_, ids[i] = x.member(int(row))
	}
	return ids
}

// scanParts lets each search start with the part in which its query lies, so that its radius is small in the others.
func (x *Index) scanParts(w *workspace, searches []*search) {
	homes := make([]int, len(searches))
	for i, s := range searches {
		home, ok := x.partOf[x.frame.gridCell(s.query)]
		if !ok {
			home = len(x.parts) - 1
		}
		homes[i] = home
	}
	chosen := make([]*search, 0, len(searches))
	for _, atHome := range []bool{true, false} {
		for p, part := range x.parts {
			chosen = chosen[:0]
			for i, s := range searches {
				if (homes[i] == p) == atHome {
					chosen = append(chosen, s)
				}
			}
			if len(chosen) > 0 {
				part.scan(w, chosen)
			}
		}
	}
}

// A part is some of an index's rows.
type part interface {
	scan(w *workspace, searches []*search)
}

// equalRows is a part whose rows are all the same. Its ids ascend.
type equalRows struct {
	row []float32
	ids []int32
}

func (e equalRows) scan(_ *workspace, searches []*search) {
	for _, s := range searches {
		s.offerCopies(e.ids, e.row)
	}
}

package graph

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

const (
	// longRow is the most entries that one float32 sum takes. A longer row is summed
	// in pieces, which keeps a hub accurate, spreads it over the cores and bounds the
	// padding of its slice.
	longRow = 1024
	// A chunk, the work of one kernel call, ends at whichever of these comes first.
	chunkRows, chunkEntries = 1024, 16384
	// leastScaledWeight is the least w for which a row's sum is divided by w in float32. A lighter
	// group's entries are divided beforehand, since they would underflow and 1/w would overflow.
	leastScaledWeight = 1e-30
)

// A packing is a graph laid out for the float32 kernels.
type packing struct {
	hops []*packedHop
	sent int64 // bytes to other ranks, in the last step of a walker
}

// A layout is the order of a side's vertices in a panel. After them come up to three
// rows that fill the last slice, then a slice of zeros, the ghosts, and the pieces of long rows.
type layout struct {
	*side
	order, place      []int32     // the vertex in each row; the row of each vertex or ghost
	rowWeight         []float32   // w, by row
	root, inverseRoot []float32   // √w and 1/√w, by row
	ghosts            *ranks.Halo // by row
}

func roundUp(n, multiple int) int { return parallel.Chunks(n, multiple) * multiple }

func (l *layout) zeroRow() int    { return roundUp(len(l.order), kernel.SliceRows) }
func (l *layout) firstGhost() int { return l.zeroRow() + kernel.SliceRows }
func (l *layout) firstPiece() int { return l.firstGhost() + l.ghosts.Ghosts() }

func newLayout(s *side, order []int32) *layout {
	n := len(order)
	l := &layout{
		side:        s,
		order:       order,
		place:       make([]int32, n),
		root:        make([]float32, n),
		inverseRoot: make([]float32, n),
	}
	l.rowWeight = make([]float32, l.zeroRow())
	parallel.For(n, chunkEntries, func(lo, hi int) {
		for row := lo; row < hi; row++ {
			w := s.weight[order[row]]
			l.place[order[row]] = int32(row)
			l.rowWeight[row] = float32(w)
			l.root[row] = float32(math.Sqrt(w))
			l.inverseRoot[row] = float32(1 / math.Sqrt(w))
		}
	})
	var places []int32
	l.ghosts, places = s.halo.Permuted(l.place)
	l.place = withGhostPlaces(l.place, places, l.firstGhost())
	return l
}

// A chunk is some consecutive rows of a sparse matrix.
type chunk struct {
	first int
	kernel.Slices
}

// A packedHop computes a hop in two passes: the pieces of long rows, which go to spare
// rows of the input panel, and then the rows, of which the long ones list their pieces.
type packedHop struct {
	to, from     *layout
	pieces, rows []chunk
	spareRows    int
	teleport     float64
	unit         float64 // the part of the hop's unit that is in the rows' scales
}

// pack orders the rows by so many passes of the search for communities.
func (g *Graph) pack(passes int) *packing {
	layouts := map[*side]*layout{}
	for i, order := range g.orders(passes) {
		layouts[g.hops[i].to] = newLayout(g.hops[i].to, order)
	}
	p := &packing{}
	for _, h := range g.hops {
		p.hops = append(p.hops, packHop(h, layouts[h.to], layouts[h.from]))
	}
	return p
}

// A span describes a row before it is packed: a range of the sparse matrix's entries or, for a long row, of pieces.
type span struct {
	start, length int
	ofPieces      bool
	unit          float64 // multiplies the entries' values
}

func packHop(h *hop, to, from *layout) *packedHop {
	m := h.rows
	p := &packedHop{to: to, from: from, teleport: h.teleport, unit: h.unit}
	if m.value != nil {
		p.unit = 1 // the values take it, so that no sum of huge weights overflows
	}
	var pieces []span
	rows, scale := make([]span, to.zeroRow()), make([]float32, to.zeroRow())
	for row, x := range to.order {
		whole := span{start: m.start[x], length: m.length(int(x)), unit: h.unit}
		scale[row] = float32(p.unit / to.weight[x])
		if m.value != nil && !to.uniform && to.weight[x] < leastScaledWeight {
			whole.unit /= to.weight[x]
			scale[row] = 1
		}
		rows[row] = whole
		if whole.length > longRow {
			count := parallel.Chunks(whole.length, longRow)
			rows[row] = span{start: from.firstPiece() + len(pieces), length: count, ofPieces: true}
			for i := range count {
				lo, hi := i*whole.length/count, (i+1)*whole.length/count
				pieces = append(pieces, span{start: whole.start + lo, length: hi - lo, unit: whole.unit})
			}
		}
	}
	p.spareRows = roundUp(len(pieces), kernel.SliceRows)
	pieces = append(pieces, make([]span, p.spareRows-len(pieces))...)
	ones := slices.Repeat([]float32{1}, p.spareRows)
	p.pieces = packRows(h, from, pieces, ones, ones)
	p.rows = packRows(h, from, rows, scale, to.rowWeight)
	return p
}

// packRows stores rows, a whole number of slices, as chunks of sliced ELLPACK.
func packRows(h *hop, from *layout, rows []span, scale, weight []float32) []chunk {
	const height = kernel.SliceRows
	lengths := make([]uint32, len(rows)/height)
	var chunks []chunk
	offsets := []int{0} // of each chunk's entries
	var first, entries int
	for row, s := range rows {
		lengths[row/height] = max(lengths[row/height], uint32(s.length))
		end := row + 1
		if end%height != 0 {
			continue
		}
		entries += height * int(lengths[row/height])
		if end == len(rows) || end-first >= chunkRows || entries-offsets[len(chunks)] >= chunkEntries {
			chunks = append(chunks, chunk{first, kernel.Slices{
				Lengths: lengths[first/height : end/height],
				Scale:   scale[first:end],
				Weight:  weight[first:end],
			}})
			offsets = append(offsets, entries)
			first = end
		}
	}

	m := h.rows
	index := dense.Allocate[uint32](entries + kernel.IndexSlack)
	var values []float32
	if m.value != nil {
		values = dense.Allocate[float32](entries + 1) // so that no chunk's values are nil
	}
	parallel.Each(len(chunks), func(_, i int) {
		c := &chunks[i]
		c.Index = index[offsets[i]:]
		if values != nil {
			c.Values = values[offsets[i]:]
		}
		base := 0
		for slice, length := range c.Lengths {
			for member, s := range rows[c.first+slice*height:][:height] {
				s.write(c, base+member, int(length), m, from)
			}
			base += height * int(length)
		}
	})
	return chunks
}

// write stores the span in a chunk at every SliceRows-th place from at, padded to length.
func (s span) write(c *chunk, at, length int, m *csr, from *layout) {
	const unit, stride = uint32(kernel.IndexUnit), kernel.SliceRows
	index, written := c.Index[at:], 0
	if !s.ofPieces {
		place := from.place
		for j, column := range m.column[s.start:][:s.length] {
			index[j*stride] = uint32(place[column]) * unit
		}
		if c.Values != nil {
			for j, value := range m.value[s.start:][:s.length] {
				c.Values[at+j*stride] = float32(s.unit * float64(value))
			}
		}
		written = s.length
	}
	for j := written; j < length; j++ {
		row := from.zeroRow()
		if j < s.length {
			row = s.start + j
		}
		index[j*stride] = uint32(row) * unit
		if c.Values != nil {
			c.Values[at+j*stride] = 1
		}
	}
}

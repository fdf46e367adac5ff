package multilevel

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// The steps of the smoother are the inverse roots of a Chebyshev polynomial of the fourth kind, for a
// spectrum within [0, 2].
const shortStep, longStep = 1 / 1.809, 1 / 0.691

// A level is the graph at one coarseness.
type level struct {
	size  int
	links matrix    // with teleport, each row starts with its link to a ground
	mass  []float32 // with zeros up to a whole slice
	// landing has a column for each ground: the weights by which it is a mean over the vertices.
	landing  dense.Matrix
	up, down matrix // P and Pᵀ, to and from the finer level
	coarser  *level

	// The preconditioner inverts L + shift·D, with the grounds at zero.
	shift float64
	step  []float32 // shortStep over a bound on each row's diagonal

	// The panels have a row for each ground after the vertices' slices.
	residual, correction, scratch kernel.Panel
}

// ground returns the row of the first ground.
func (l *level) ground() int { return padded(l.size) }

// neighbors is links.row without the link to a ground.
func (l *level) neighbors(x int) (index []uint32, values []float32) {
	index, values = l.links.row(x)
	if l.landing.Cols == 0 {
		return index, values
	}
	skip := min(stride, len(index))
	return index[skip:], values[skip:]
}

// linked returns the number of vertices that have a neighbour.
func (l *level) linked() (count int) {
	for x := range l.size {
		if _, values := l.neighbors(x); len(values) > 0 && values[0] != 0 {
			count++
		}
	}
	return count
}

// absoluteDegree returns the sum of the sizes of a vertex's links. Twice that bounds its row of L.
func (l *level) absoluteDegree(x int) (sum float64) {
	_, values := l.links.row(x)
	for e := 0; e < len(values); e += stride {
		sum += math.Abs(float64(values[e]))
	}
	return sum
}

func (l *level) newPanel(lanes int) kernel.Panel {
	return dense.Panel(dense.New(l.ground()+stride, lanes), 0)
}

// prepare readies the level, and all coarser ones, for cycles.
func (l *level) prepare(lanes int, shift float64) {
	for ; l != nil; l = l.coarser {
		l.shift, l.step = shift, make([]float32, l.ground())
		parallel.ForNear(l.size, chunkRows, func(lo, hi int) {
			for x := lo; x < hi; x++ {
				l.step[x] = float32(shortStep / (l.absoluteDegree(x) + shift*float64(l.mass[x])))
			}
		})
		l.residual, l.correction, l.scratch = l.newPanel(lanes), l.newPanel(lanes), l.newPanel(lanes)
	}
}

// sums holds a number for each lane.
type sums [kernel.Lanes]float64

// relax is kernel.Relax on all rows. A nil scale is 1.
func (l *level) relax(out, in, source kernel.Panel, scale []float32, mix *kernel.Relaxation) (own, given sums) {
	dots := make([]kernel.Dots, len(l.links))
	parallel.EachNear(len(l.links), func(_, i int) {
		first, slices := i*chunkRows, l.links[i].Slices
		slices.Scale, slices.Weight = ones[:], l.mass[first:]
		if scale != nil {
			slices.Scale = scale[first:]
		}
		kernel.Relax(out.From(first), in.From(first), source.From(first), in, slices, mix, &dots[i])
	})
	for i := range dots {
		for lane := range own {
			own[lane] += float64(dots[i].Own[lane])
			given[lane] += float64(dots[i].Source[lane])
		}
	}
	return own, given
}

// product sets out = gain·(shifts·D − L)·in, teleport included, and returns the inner products of out and in.
func (l *level) product(out, in kernel.Panel, gain float64, shifts kernel.Row) sums {
	grounds := dense.OfPanel(in.From(l.ground()), l.landing.Cols)
	if l.landing.Cols > 0 {
		grounds.CopyFrom(dense.Convert[float32](dense.Gram(l.landing, dense.OfPanel(in, l.landing.Rows))))
		defer clear(grounds.Data)
	}
	dots, _ := l.relax(out, in, in, nil, &kernel.Relaxation{Shift: shifts, Gain: kernel.Fill(gain)})
	return dots
}

// rescale sets out[x] = scale[x]·in[x].
func (l *level) rescale(out, in kernel.Panel, scale []float32) {
	parallel.ForNear(l.size, chunkRows, func(lo, hi int) {
		kernel.Rescale(out.From(lo), in.From(lo), scale[lo:hi], ones[:], new(kernel.Totals))
	})
}

// combine sets out = factors·in + keep·out.
func (l *level) combine(out, in kernel.Panel, factors, keep kernel.Row) {
	all := &[3]kernel.Row{0: factors, 2: keep}
	parallel.ForNear(l.size, chunkRows, func(lo, hi int) {
		kernel.Combine(out.From(lo), in.From(lo), in.From(lo), hi-lo, all, new(kernel.Row))
	})
}

// copy sets out = in.
func (l *level) copy(out, in kernel.Panel) {
	parallel.ForNear(l.size, chunkRows, func(lo, hi int) {
		kernel.Rescale(out.From(lo), in.From(lo), ones[:hi-lo], ones[:], new(kernel.Totals))
	})
}

// cycle is a multigrid V-cycle: it sets the correction to about (L + shift·D)⁻¹ times the residual,
// and returns their inner products. It is symmetric, and costs about six products.
func (l *level) cycle() sums {
	mix := kernel.Relaxation{Source: kernel.Fill(1), Shift: kernel.Fill(-l.shift), Gain: kernel.Fill(1)}
	left := mix
	mix.Keep = kernel.Fill(1)
	short, long := mix, mix
	long.Gain = kernel.Fill(longStep / shortStep)

	l.rescale(l.scratch, l.residual, l.step)
	l.relax(l.correction, l.scratch, l.residual, l.step, &long)
	if c := l.coarser; c != nil {
		l.relax(l.scratch, l.correction, l.residual, nil, &left)
		c.down.multiply(c.residual, l.scratch, 0)
		c.cycle()
		c.up.multiply(l.correction, c.correction, 1)
	}
	l.relax(l.scratch, l.correction, l.residual, l.step, &long)
	_, energies := l.relax(l.correction, l.scratch, l.residual, l.step, &short)
	return energies
}

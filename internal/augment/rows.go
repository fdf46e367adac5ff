package augment

import (
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/random"
)

// Rows holds a table's rows as points, in which a cell is one number or, for a category,
// several of which at most one is 1. A blank cell is all zeros.
type Rows struct {
	Spec
	Points dense.Matrix
	Donors dense.Matrix // the rows whose values are swapped in
	// Categories has the number of categories of each column, or 0 for numbers, which alone get noise.
	Categories []int
}

// Size returns the number of values in a view.
func (r *Rows) Size() int { return r.Points.Cols }

// Plain writes a row as it is.
func (r *Rows) Plain(dst []float32, sample int) { copy(dst, r.Points.Row(sample)) }

// View writes a random view of a row. Each swapped cell comes from a donor of its own.
func (r *Rows) View(dst []float32, sample int, key random.Key) {
	r.Plain(dst, sample)
	rng := generator{key: key}
	at := 0
	if r.Swap == 0 && r.Noise == 0 { // only cells that are not blank can change, each through its one entry
		for j := range kernel.Nonzeros(dst) {
			if rng.chance(r.Mask) {
				dst[j] = 0
			}
		}
		return
	}
	// One draw has the bits for a cell's swap, its mask and its noise.
	const chances = 1 << 24
	swap, mask := uint64(r.Swap*chances), uint64(r.Mask*chances)
	normal := quantiles()
	for _, categories := range r.Categories {
		cell, bits := dst[at:][:max(1, categories)], rng.bits()
		if bits%chances < swap {
			donor := r.Donors.Row(rng.index(r.Donors.Rows))[at:]
			cell[0] = donor[0] // spares most cells a call of copy
			if categories > 1 {
				copy(cell, donor)
			}
		}
		if bits/chances%chances < mask {
			clear(cell)
		}
		if categories == 0 {
			cell[0] += r.Noise * normal[bits/chances/chances%levels]
		}
		at += len(cell)
	}
}

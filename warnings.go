package eigenpair

import (
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/internal/ranks"
)

// warn notes what may make a finished embedding less useful than it looks. The next
// eigenvalue is the solver's estimate, or NaN.
func (m *Model) warn(componentSizes []int32, next float64) {
	m.warnOfHeavy(m.items)
	if m.groups != nil {
		m.warnOfHeavy(m.groups)
	}
	k, rank := m.info.K, m.rank()
	if m.info.Noise != nil {
		m.warnOfNoise()
	} else if taken := m.columnsOfSmallComponents(componentSizes); taken > float64(rank)/2 {
		m.note("small components take about %.0f of the %d columns; raise --teleport, or embed the largest component alone", taken, rank)
	}
	if rank < k {
		m.note("only %d of the %d eigenvalues are positive by more than the tolerance; the other columns are zero", rank, k)
	} else if last := m.info.Eigenvalues[k-1]; last-next < m.info.Tolerance {
		m.note("k = %d splits eigenvalues that are equal within the tolerance (%.4f), so the last columns depend on the seed", k, last)
	}
}

func (m *Model) warnOfHeavy(c *collection) {
	own := slices.Max(c.weights)
	weights, ids := ranks.All(m.world, own), ranks.Collect(m.world, c.ids[slices.Index(c.weights, own)])
	// Among a handful, a tenth is no more than a fair share.
	if heaviest := slices.Max(weights); heaviest > max(0.1, 2/float64(m.ownersOf(c).Total())) {
		m.note("the %s %.60q holds %.0f%% of the weight, so the embedding is largely about it",
			strings.TrimSuffix(string(c.side), "s"), ids[slices.Index(weights, heaviest)], 100*heaviest)
	}
}

// columnsOfSmallComponents sums, over the eigenvectors, their squared length on the
// components that hold under a twentieth of the vertices and are not the largest.
func (m *Model) columnsOfSmallComponents(sizes []int32) (taken float64) {
	small, rank := min(slices.Max(ranks.All(m.world, slices.Max(sizes))), int32(m.vertices()/20)), m.rank()
	for i, weight := range m.items.weights {
		if sizes[m.vertexOf(i)] < small {
			for j, f := range m.items.vectors.Row(i)[:rank] {
				taken += weight * float64(f) * float64(f) / m.info.Eigenvalues[j]
			}
		}
	}
	return ranks.Total(m.world, taken)
}

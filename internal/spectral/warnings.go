package spectral

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/subspace"
)

// NoteHeaviest warns of a node that holds much of the weight. The noun is "item" or "group".
func (n *Nodes) NoteHeaviest(notes *fault.Notes, noun string) {
	own := slices.Max(n.Weights)
	weights := ranks.All(n.World, own)
	ids := ranks.Collect(n.World, n.IDs[slices.Index(n.Weights, own)])
	// Among a handful of nodes, a tenth is no more than the average.
	if heaviest := slices.Max(weights); heaviest > max(0.1, 2/float64(n.Count())) {
		notes.Addf("the %s %.60q holds %.0f%% of the weight, so the embedding is largely about it",
			noun, ids[slices.Index(weights, heaviest)], 100*heaviest)
	}
}

// NoteSmallComponents warns if most columns describe the components that hold under a twentieth of
// the vertices and are not the largest. It sums the eigenvectors' squared lengths on those.
func (s *Solution) NoteSmallComponents(notes *fault.Notes) {
	n, rank := s.Nodes, s.Rank()
	largest := slices.Max(ranks.All(n.World, slices.Max(s.componentSizes)))
	small := min(largest, int32(n.Vertices()/20))
	var taken, ofSecond float64
	for i, weight := range n.Weights {
		if s.componentSizes[n.VertexOf(i)] >= small {
			continue
		}
		for j, f := range n.Vectors.Row(i)[:rank] {
			share := weight * float64(f) * float64(f) / s.Values[j]
			taken += share
			if j == 1 {
				ofSecond += share
			}
		}
	}
	taken, ofSecond = ranks.Total(n.World, taken), ranks.Total(n.World, ofSecond)
	switch {
	case s.isLong && ofSecond > 0.5:
		notes.Addf("small components take about %.0f of the %d columns, the second among them; "+
			"to lay out the largest component, read later columns or embed it alone", taken, rank)
	case taken > float64(rank)/2:
		notes.Addf("small components take about %.0f of the %d columns; "+
			"raise `Teleport`, or embed the largest component alone", taken, rank)
	}
}

// NoteLastColumns warns of columns that are zero, that are in doubt, or that depend on the seed.
func (s *Solution) NoteLastColumns(notes *fault.Notes) {
	k := len(s.Values)
	switch last := s.Values[k-1]; {
	case s.Rank() < k:
		notes.Addf("only %d of the %d eigenvalues are positive by more than the tolerance; "+
			"the other columns are zero", s.Rank(), k)
	case s.unresolved:
		notes.Addf("the leading eigenvalues are too close to 1 to tell apart, so the leading columns may be wrong")
	case s.angle > subspace.Unsettled:
		notes.Addf("k = %d splits eigenvalues that are equal or too close to tell apart (%.4f), "+
			"so the last columns depend on the seed", k, last)
	}
}

// NoteInexact names the light nodes whose vectors the solver could not make accurate. The noun is a plural.
func (s *Solution) NoteInexact(notes *fault.Notes, noun string) {
	n := s.Nodes
	count := ranks.Total(n.World, len(s.inexact))
	if count == 0 {
		return
	}
	var ids []string
	for _, x := range s.inexact[:min(len(s.inexact), fault.ShownExamples+1)] {
		ids = append(ids, n.IDs[n.FirstAt(x)])
	}
	notes.Addf("%s that hold so little weight that their vectors are inexact: %d (%s); "+
		"raise `Teleport`, or narrow the range of the weights",
		noun, count, fault.Examples(slices.Concat(ranks.Collect(n.World, ids)...)))
}

package diagnose

import (
	"cmp"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// Count returns the number of labelled things on all ranks.
func (l Labelled) Count() int { return ranks.Total(l.World, len(l.Members)) }

// IsComplete reports whether every thing has a label.
func (l Labelled) IsComplete() bool { return l.Count() == l.Nodes.Count() }

// OnVertices gives each vertex of the things' graph the label that most of its things have. A vertex
// without a label gets the class Count. It also returns the dissent: the weight of the things whose
// label is not their vertex's.
func (l Labelled) OnVertices(g *graph.Graph) (y graph.Labels, dissent float64) {
	classes := majority(g.Size(), int32(len(l.Classes)), len(l.Members), func(i int) (vertex, class int32) {
		return int32(l.VertexOf(int(l.Members[i].Position))), l.Members[i].Class
	})
	dissent, _ = l.ErrorOf(classes)
	return g.Labels(classes, len(l.Classes)), dissent
}

// ErrorOf scores a class for each vertex against the labels.
func (l Labelled) ErrorOf(predictions []int32) (byWeight, byCount float64) {
	for _, member := range l.Members {
		if predictions[l.VertexOf(int(member.Position))] != member.Class {
			byWeight += l.Weights[member.Position]
			byCount++
		}
	}
	sums := ranks.Sum(l.World, []float64{byWeight, byCount, float64(len(l.Members))})
	return sums[0], sums[1] / sums[2]
}

// Class describes one class.
type Class struct {
	Name     string
	Count    int
	Weight   float64 // its fraction of the labelled weight
	Leakage  float64 // the fraction of its pairs that leave it; NaN if that is not known
	MostlyTo string  // the class that most of those reach
}

// Classes describes how the pairs mix the classes.
type Classes struct {
	List     []Class     // the heaviest first
	Mixing   [][]float64 // the fraction of pairs from each of List to each; nil if it is not known
	Heaviest int32       // the index of List[0] among the labels' classes
}

// Describe lists the classes, the heaviest first, with their weights and where their pairs lead.
// mixing[a][b] is the fraction of all pairs that go from class a to class b.
func (l Labelled) Describe(mixing dense.Matrix64) Classes {
	counts := make([]int, len(l.Classes))
	weights := make([]float64, len(l.Classes))
	total := 0.0
	for _, member := range l.Members {
		counts[member.Class]++
		weights[member.Class] += l.Weights[member.Position]
		total += l.Weights[member.Position]
	}
	ranks.Sum(l.World, counts)
	ranks.Sum(l.World, weights)
	total = ranks.Total(l.World, total)

	order := make([]int, len(l.Classes))
	for a := range order {
		order[a] = a
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weights[b]/total, weights[a]/total) })
	classes := Classes{Heaviest: int32(order[0])}
	for _, a := range order {
		leaving := certify.Leaving(mixing, a)
		classes.List = append(classes.List, Class{
			Name:     l.Classes[a],
			Count:    counts[a],
			Weight:   weights[a] / total,
			Leakage:  leaving / (leaving + mixing.At(a, a)),
			MostlyTo: l.mostlyTo(mixing, a),
		})
		row := make([]float64, len(order))
		for i, b := range order {
			row[i] = mixing.At(a, b)
		}
		classes.Mixing = append(classes.Mixing, row)
	}
	return classes
}

// mostlyTo names the other class that class a has most pairs with, if there is one.
func (l Labelled) mostlyTo(mixing dense.Matrix64, a int) (name string) {
	most := 0.0
	for b, pairs := range mixing.Row(a) {
		if b != a && pairs > most {
			name, most = l.Classes[b], pairs
		}
	}
	return name
}

// FromSample returns what is known of the classes if the mixing rests on so many pairs.
// It takes ten for each class to tell leakage class by class.
func (c Classes) FromSample(pairs int) Classes {
	if pairs >= 10*len(c.List) {
		return c
	}
	c.Mixing = nil
	c.List = slices.Clone(c.List)
	for i := range c.List {
		c.List[i].Leakage = math.NaN()
		c.List[i].MostlyTo = ""
	}
	return c
}

// mostMixed returns the two classes with the most weight between them.
func (c Classes) mostMixed() (a, b string) {
	most := -1.0
	for i, row := range c.Mixing {
		for j, pairs := range row[:i] {
			if pairs > most {
				a, b = c.List[j].Name, c.List[i].Name
				most = pairs
			}
		}
	}
	return a, b
}

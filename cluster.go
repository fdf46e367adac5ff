package eigenpair

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair/internal/budget"
	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/cluster"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/labels"
	"github.com/eigenpair/eigenpair/internal/random"
)

// The most examples and marks that a cluster has.
const clusterExamples, clusterMarks = 5, 8

// ClusterOptions are the settings of [Model.Cluster].
type ClusterOptions struct {
	On       Side // as in [ExportOptions]
	Seed     uint64
	Progress Progress
}

// Clustering is a partition of a model's items or groups.
type Clustering struct {
	On       Side           `json:"on"`
	Clusters []Cluster      `json:"clusters"` // the heaviest first
	MarkedBy MarkKind       `json:"marked_by"`
	Choice   *ClusterChoice `json:"choice"` // nil if the number of clusters was given
	// Modularity is the share of the pairs that stay within a cluster, less that of a random partition.
	Modularity       float64  `json:"modularity"`
	WorstConductance float64  `json:"worst_conductance"`
	IDs              []string `json:"-"`
	Of               []int    `json:"-"` // for each id, an index into Clusters
	Notes            []string `json:"notes"`
}

// Things returns what was clustered, as an English plural such as "messages" or "rows".
func (c *Clustering) Things() string {
	nouns := map[MarkKind]string{MarkWords: "messages", MarkColumns: "rows", "": "images"}
	return cmp.Or(nouns[c.MarkedBy], string(c.On))
}

// Cluster describes one part.
type Cluster struct {
	Name   string  `json:"name"` // a few of its first marks; it may be empty
	Size   int     `json:"size"`
	Weight float64 `json:"weight"`
	// Conductance is the fraction of the part's pairs that leave it, teleport included.
	Conductance float64 `json:"conductance"`
	// Cohesion is the fraction of the part's pairs that stay within it. Like the modularity, it leaves out
	// teleport and the pairs of a thing with itself.
	Cohesion  float64    `json:"cohesion"`
	Examples  []string   `json:"examples"`  // the ids of its most typical members
	Marks     []string   `json:"marks"`     // what sets it off from the others, the strongest first
	Contrasts []Contrast `json:"contrasts"` // one for each mark
}

// ClusterChoice says how clear the choice of the number of clusters was.
type ClusterChoice struct {
	Verdict ChoiceVerdict `json:"verdict"`
	// Clarity is the lead over the next best number, as a fraction of the best one's merit.
	Clarity float64 `json:"clarity"`
	// Alternatives are the numbers whose merit is within 20% of the best, the better first.
	Alternatives []int `json:"alternatives"`
}

// ChoiceVerdict sums up a [ClusterChoice].
type ChoiceVerdict string

// The verdicts.
const (
	ChoiceClear    ChoiceVerdict = "clear"    // no other number comes near
	ChoiceClose    ChoiceVerdict = "close"    // a few do
	ChoiceUnclear  ChoiceVerdict = "unclear"  // many do, so the data may have no natural clusters
	ChoiceCapped   ChoiceVerdict = "capped"   // the number is near the most that could be seen
	ChoiceSeparate ChoiceVerdict = "separate" // the clusters are the graph's connected components
)

// Sentence says how clear the choice was, in English. It is empty for a nil choice.
func (c *ClusterChoice) Sentence() string {
	switch {
	case c == nil:
		return ""
	case c.Verdict == ChoiceSeparate:
		return "They are the separate parts of the data: no pair joins two of them."
	case c.Verdict == ChoiceCapped:
		return "That is about the most that this search can tell apart, so there may be more."
	case c.Verdict == ChoiceUnclear:
		return "No number of clusters stands out, so these may be mere slices of one mass."
	case len(c.Alternatives) == 0:
		return "That number was a clear choice."
	}
	var numbers []string
	for _, n := range slices.Sorted(slices.Values(c.Alternatives)) {
		numbers = append(numbers, strconv.Itoa(n))
	}
	list := numbers[len(numbers)-1]
	if len(numbers) > 1 {
		list = strings.Join(numbers[:len(numbers)-1], ", ") + " or " + list
	}
	return "That number was a close choice: " + list + " would fit nearly as well."
}

// Cluster divides the model's things into exactly n non-empty clusters, and describes each. If n is 0 it
// chooses the number. A model that was trained without pairs has no graph, so each item
// is paired with its nearest. docs/guide-clusters.md describes the method.
func (m *Model) Cluster(ctx context.Context, n int, options ClusterOptions) (_ *Clustering, err error) {
	defer publish(&err)
	described, err := m.on(options.On)
	if err != nil {
		return nil, err
	}
	if err := checkClusterCount(n, described); err != nil {
		return nil, err
	}
	solved, err := m.kind.clusterable(ctx, m, max(n, defaultK), options.Seed)
	if err != nil {
		return nil, err
	}
	on, _ := solved.on(options.On) // it has the same sides
	if err := checkClusterCount(n, on); err != nil {
		return nil, err // some of an encoder's vectors are equal
	}
	plain, err := solved.newGraph(0)
	if err != nil {
		return nil, err
	}
	problem := cluster.Problem{
		Graph:       cluster.NewLinks(on.sideOf(plain)),
		Vectors:     on.VertexVectors(),
		Eigenvalues: solved.spectrum().NonZero(),
		Seed:        options.Seed,
		Progress:    options.Progress.of("clustering"),
	}
	if err := budget.Check("finding these clusters", problem.Bytes(n)); err != nil {
		return nil, err
	}
	parts, choice, err := divide(ctx, problem, n)
	if err != nil {
		return nil, err
	}
	g, err := solved.graphOn(on)
	if err != nil {
		return nil, err
	}
	result := newClustering(on, g, parts)
	result.Choice = choice
	if err := m.describeClusters(result, on, problem, parts.Labels); err != nil {
		return nil, err
	}
	result.sortByWeight()
	result.noteLimits(problem.Graph.Islands(), solved.info.K)
	return result, nil
}

// noteLimits says where more clusters, or more columns, would serve better.
func (c *Clustering) noteLimits(islands, k int) {
	notes, n := (*fault.Notes)(&c.Notes), len(c.Clusters)
	switch {
	case n == islands:
	case n < islands:
		notes.Addf("the graph falls into %d separate parts, so a cluster may join parts that have nothing in common",
			islands)
	case c.Choice != nil && c.Choice.Verdict == ChoiceCapped:
		notes.Addf("to look for more clusters, give `N`, and a model with at least as many columns (`K`)")
	case n > k:
		notes.Addf("the model has %d columns; one with `K: %d` would give better clusters", k, n)
	}
}

func checkClusterCount(n int, on *collection) error {
	if limit := min(on.Vertices(), labels.MaxClasses); n < 0 || n > limit {
		return fault.Errorf("`N` is %d; it must be from 1 to %d", n, limit)
	}
	return nil
}

// divide splits a problem into n parts or, if n is 0, into the number that it chooses.
func divide(ctx context.Context, problem cluster.Problem, n int) (cluster.Partition, *ClusterChoice, error) {
	const nearlyAsGood, fewAlternatives = 0.8, 6
	choice := &ClusterChoice{Verdict: ChoiceClear, Clarity: 1, Alternatives: []int{}}
	if n > 0 {
		choice = nil
	} else if islands := problem.Graph.Islands(); islands <= labels.MaxClasses && islands > 0 {
		n, choice.Verdict = islands, ChoiceSeparate
	}
	if n > 0 {
		parts, err := problem.Split(ctx, n)
		return parts, choice, err
	}
	parts, rivals, err := problem.Choose(ctx)
	for _, rival := range rivals {
		choice.Clarity = min(choice.Clarity, 1-rival.Merit)
		if rival.Merit >= nearlyAsGood {
			choice.Alternatives = append(choice.Alternatives, rival.Parts)
		}
	}
	switch {
	case len(choice.Alternatives) > fewAlternatives:
		choice.Verdict = ChoiceUnclear
	case problem.MayHaveMore(parts.Count):
		choice.Verdict = ChoiceCapped
	case len(choice.Alternatives) > 0:
		choice.Verdict = ChoiceClose
	}
	return parts, choice, err
}

// newClustering measures a partition on the model's own graph.
func newClustering(on *collection, g *graph.Graph, p cluster.Partition) *Clustering {
	result := &Clustering{On: on.side, Modularity: p.Modularity(), IDs: slices.Clone(on.IDs), Notes: []string{}}
	mixing := g.Mixing(p.Labels)
	for part, weight := range g.ClassWeights(p.Labels) {
		conductance := min(1, certify.Leaving(mixing, part)/weight)
		result.WorstConductance = max(result.WorstConductance, conductance)
		result.Clusters = append(result.Clusters,
			Cluster{Weight: weight, Conductance: conductance, Cohesion: p.Cohesion(part)})
	}
	for i := range on.IDs {
		part := int(p.Class[on.VertexOf(i)])
		result.Of = append(result.Of, part)
		result.Clusters[part].Size++
	}
	return result
}

// sortByWeight numbers the clusters from the heaviest.
func (c *Clustering) sortByWeight() {
	found := slices.Clone(c.Clusters)
	order, numbers := make([]int, len(found)), make([]int, len(found))
	for part := range order {
		order[part] = part
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(found[b].Weight, found[a].Weight) })
	for number, part := range order {
		numbers[part] = number
		c.Clusters[number] = found[part]
	}
	for i, part := range c.Of {
		c.Of[i] = numbers[part]
	}
}

// WithClusters returns the model with a classifier that has learned a clustering of it, in place of any other.
// [Model.Apply] then labels each new thing with the number of its cluster, as text.
func (m *Model) WithClusters(ctx context.Context, c *Clustering, progress Progress) (_ *Model, err error) {
	defer publish(&err)
	if len(c.Clusters) < 2 || len(c.Of) != len(c.IDs) {
		return nil, fault.Errorf("new things can be given a cluster only where there are at least two")
	}
	// Of a large clustering it learns from a sample, which has at least a few members of each cluster.
	const sampled, fewest = 20_000, 20
	key, taken := random.NewKey(0, "cluster sample"), map[int]int{}
	var sample []Label
	for i, part := range c.Of {
		if taken[part] < fewest || uint64(key.At(uint64(i)))%uint64(len(c.IDs)) < sampled {
			sample = append(sample, Label{ID: c.IDs[i], Class: strconv.Itoa(part)})
			taken[part]++
		}
	}
	result, err := m.Probe(ctx, sample, ProbeOptions{On: c.On, Progress: progress, TrustLabels: true})
	if err != nil {
		return nil, err
	}
	return result.Model, nil
}

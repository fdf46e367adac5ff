package certify

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
)

// A specimen is a labelled graph, with W built densely from its definition.
type specimen struct {
	*graph.Graph
	labels graph.Labels
	w      *mat.Dense
}

// Where a specimen's labels lie.
const (
	onPairs = iota
	onItems
	onGroups
	kinds
)

func rowSums(m mat.Matrix) []float64 {
	rows, _ := m.Dims()
	sums := make([]float64, rows)
	for i := range sums {
		sums[i] = floats.Sum(mat.Row(nil, i, m))
	}
	return sums
}

// randomSpecimen draws n vertices whose pairs mostly keep to classes of unequal sizes. It
// may have teleport, weights of many sizes, repeats, self-pairs and equal eigenvalues.
func randomSpecimen(rng *rand.Rand, kind, n int) specimen {
	labels := graph.Labels{Class: make([]int32, n), Count: 2 + rng.IntN(min(4, n-1))}
	for x := range labels.Class {
		labels.Class[x] = int32(x % (labels.Count + 1) % labels.Count)
	}
	leak := []float64{0, 0.02, 0.1, 0.5}[rng.IntN(4)]
	teleport := []float64{0, 0.01, 0.1, 0.5}[rng.IntN(4)]
	spread := []float64{0, 0, 1, 3}[rng.IntN(4)]
	others := n
	if kind != onPairs {
		others += rng.IntN(n)
	}
	var entries graph.Entries
	for i := range others * (2 + rng.IntN(7)) {
		other, x := i%others, i%n
		if i >= others { // the first entries leave no vertex without a pair
			x = rng.IntN(n)
			for labels.Class[x] != labels.Class[other%n] && rng.Float64() > leak {
				x = rng.IntN(n)
			}
		}
		entries.Row, entries.Col = append(entries.Row, int32(x)), append(entries.Col, int32(other))
		if spread > 0 {
			entries.Weights = append(entries.Weights, float32(math.Exp(spread*rng.NormFloat64())))
		}
	}
	return newSpecimen(kind, entries, others, teleport, labels)
}

// newSpecimen takes entries with a row for each labelled vertex, and so many columns.
func newSpecimen(kind int, entries graph.Entries, others int, teleport float64, labels graph.Labels) specimen {
	n := len(labels.Class)
	s, joint := specimen{labels: labels, w: mat.NewDense(n, n, nil)}, mat.NewDense(n, others, nil)
	for i, x := range entries.Row {
		joint.RawRowView(int(x))[entries.Col[i]] += entries.Weight(i)
	}
	joint.Scale(1/mat.Sum(joint), joint)
	rows, columns := rowSums(joint), rowSums(joint.T())
	var landing func(x, other int) float64
	switch kind {
	case onPairs:
		s.Graph = graph.Pairs(n, entries, teleport)
		s.w.Apply(func(a, b int, value float64) float64 {
			return (1-teleport)*(value+joint.At(b, a))/2 + teleport/float64(n*n)
		}, joint)
		return s
	case onItems:
		s.Graph = graph.Groups(others, n, entries.Transposed(), teleport)
		landing = func(_, group int) float64 { return columns[group] / float64(n) }
	case onGroups:
		s.Graph = graph.Groups(n, others, entries, teleport).Dual()
		landing = func(group, _ int) float64 { return rows[group] / float64(others) }
	}
	joint.Apply(func(x, other int, value float64) float64 {
		return (1-teleport)*value + teleport*landing(x, other)
	}, joint)
	var conditional mat.Dense
	middle := rowSums(joint.T())
	conditional.Apply(func(_, other int, value float64) float64 { return value / middle[other] }, joint)
	s.w.Mul(&conditional, joint.T())
	return s
}

func (s specimen) laplacian() *mat.Dense {
	var l mat.Dense
	weights := rowSums(s.w)
	l.Apply(func(a, b int, value float64) float64 {
		value /= -math.Sqrt(weights[a] * weights[b])
		if a == b {
			value++
		}
		return value
	}, s.w)
	return &l
}

// eigenOf returns a symmetric matrix's eigenvalues, from the smallest, and eigenvectors.
func eigenOf(t *testing.T, m *mat.Dense) ([]float64, *mat.Dense) {
	t.Helper()
	var decomposition mat.EigenSym
	var vectors mat.Dense
	if !decomposition.Factorize(mat.NewSymDense(m.RawMatrix().Rows, m.RawMatrix().Data), true) {
		t.Fatal("gonum did not converge")
	}
	decomposition.VectorsTo(&vectors)
	return decomposition.Values(nil), &vectors
}

// The ways in which a basis is spoiled.
const (
	exactly = iota
	noisy
	missingOne
	repeatingOne
	arbitrary
	flaws
)

// vectors returns about k of the Laplacian's first eigenvectors, as functions.
func (s specimen) vectors(rng *rand.Rand, eigenvectors *mat.Dense, k, flaw int) dense.Matrix {
	n := s.Size()
	noise := 0.0
	skipped := k // the eigenvector to leave out
	switch flaw {
	case noisy:
		noise = math.Pow(10, -3*rng.Float64()) / math.Sqrt(float64(n))
	case arbitrary:
		noise = 100
	case missingOne:
		skipped = rng.IntN(k)
	}
	f := dense.New(n, k)
	for j := range k {
		from := j
		if j >= skipped {
			from = min(j+1, n-1)
		} else if flaw == repeatingOne && j == k-1 {
			from = j / 2
		}
		for x, w := range s.Weights() {
			f.Set(x, j, float32((eigenvectors.At(x, from)+noise*rng.NormFloat64())/math.Sqrt(w)))
		}
	}
	return f
}

func asGonum(m dense.Matrix64) *mat.Dense { return mat.NewDense(m.Rows, m.Cols, m.Clone().Data) }

// indicators returns G.
func (s specimen) indicators(labels graph.Labels) *mat.Dense {
	g := mat.NewDense(s.Size(), labels.Count, nil)
	for x, w := range rowSums(s.w) {
		g.Set(x, int(labels.Class[x]), math.Sqrt(w))
	}
	return g
}

// fit returns the squared norm R of what the basis leaves of z's indicators, and the
// weight on which their least-squares fit does not clearly name the specimen's own label.
func (s specimen) fit(basis dense.Matrix64, z graph.Labels) (outside, wrong float64) {
	var coefficients, scores mat.Dense
	v, g := asGonum(basis), s.indicators(z)
	coefficients.Mul(v.T(), g)
	scores.Mul(v, &coefficients)
	for x, w := range s.Weights() {
		if floats.MaxIdx(scores.RawRowView(x)) != int(s.labels.Class[x]) {
			wrong += w
		}
	}
	g.Sub(g, &scores)
	return math.Pow(mat.Norm(g, 2), 2), wrong
}

// denseSpectrum measures any symmetric matrix against a basis.
func denseSpectrum(t *testing.T, l *mat.Dense, basis dense.Matrix64) Spectrum {
	t.Helper()
	var image, inside, coupling mat.Dense
	var singular mat.SVD
	v := asGonum(basis)
	image.Mul(l, v)
	inside.Mul(v.T(), &image)
	coupling.Mul(v, &inside)
	coupling.Sub(&image, &coupling)
	singular.Factorize(&coupling, mat.SVDNone)
	ritz, _ := eigenOf(t, &inside)
	return Spectrum{Ritz: ritz, Gap: denseGap(t, l, basis), Coupling: singular.Values(nil)[0]}
}

// denseGap returns the least eigenvalue of l outside the span of a basis.
func denseGap(t *testing.T, l *mat.Dense, basis dense.Matrix64) float64 {
	t.Helper()
	var qr mat.QR
	var all, restricted mat.Dense
	qr.Factorize(asGonum(basis))
	qr.QTo(&all)
	rest := all.Slice(0, basis.Rows, basis.Cols, basis.Rows)
	restricted.Product(rest.T(), l, rest)
	values, _ := eigenOf(t, &restricted)
	return values[0]
}

func measuredSpan(t *testing.T, g *graph.Graph, vectors dense.Matrix) *Span {
	t.Helper()
	span := NewSpan(g, vectors)
	if err := span.BoundGap(t.Context(), 0, func(_, _ int64) {}); err != nil {
		t.Fatal(err)
	}
	return span
}

func wantNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Fatalf("%s is %g, want %g within %g", what, got, want, tolerance)
	}
}

// wantAscending fails on NaN too.
func wantAscending(t *testing.T, what string, values ...float64) {
	t.Helper()
	for i, value := range values[1:] {
		if !(values[i] <= value+1e-12) {
			t.Fatalf("%s are %v, and should ascend", what, values)
		}
	}
}

package recommend

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/random"
)

// tastes returns groups of uneven size, which each draw most of their items from one tenth of them.
func tastes(groups, items int) (entries graph.Entries) {
	stream := rand.New(rand.NewPCG(1, 2))
	add := func(group, item int) {
		entries.Row, entries.Col = append(entries.Row, int32(group)), append(entries.Col, int32(item))
	}
	for item := range items {
		add(item%groups, item)
	}
	for group := range groups {
		for range 3 + stream.IntN(20) {
			add(group, (group%10*items/10+int(stream.ExpFloat64()*float64(items)/20))%items)
		}
	}
	return entries
}

func matrixOf(rows, cols int, entries graph.Entries) *mat.Dense {
	r := mat.NewDense(rows, cols, nil)
	for i, row := range entries.Row {
		r.Set(int(row), int(entries.Col[i]), 1)
	}
	return r
}

func degreesOf(r *mat.Dense) (degrees []float64) {
	_, items := r.Dims()
	for item := range items {
		degrees = append(degrees, mat.Sum(r.ColView(item))+mat.Sum(r)/float64(items)/9)
	}
	return degrees
}

// symmetricWalk returns D^-½ Rᵀ P^-½ R D^-½, scaled to a mean eigenvalue of 1.
func symmetricWalk(r *mat.Dense) *mat.SymDense {
	groups, items := r.Dims()
	degrees, b, a := degreesOf(r), mat.DenseCopyOf(r), mat.NewSymDense(items, nil)
	for g := range groups {
		divisor := math.Pow(mat.Sum(r.RowView(g)), 0.25)
		for item, degree := range degrees {
			b.Set(g, item, r.At(g, item)/divisor/math.Sqrt(degree))
		}
	}
	a.SymOuterK(1, b.T())
	a.ScaleSym(float64(items)/a.Trace(), a)
	return a
}

func basisOf(t *testing.T, s *space) (basis Basis) {
	t.Helper()
	for range 2 { // as in Tune
		var err error
		if basis, err = newBasis(t.Context(), s, basis, random.NewKey(0, "test")); err != nil {
			t.Fatal(err)
		}
	}
	return basis
}

// wantLists checks each group's list against the best of a full matrix of scores.
func wantLists(t *testing.T, f *Filter, count int, allowed []bool, score func(group, item int) float64) {
	t.Helper()
	lists, err := f.Rank(t.Context(), f.history.Groups(), f.Basket, count, allowed, nil)
	if err != nil {
		t.Fatal(err)
	}
	for group, list := range lists {
		var want []float64
		for item := range f.history.Items {
			if !f.Basket(group).Has(int32(item)) && (allowed == nil || allowed[item]) {
				want = append(want, -score(group, item))
			}
		}
		slices.Sort(want)
		if len(list) != min(count, len(want)) {
			t.Fatalf("group %d has %d items", group, len(list))
		}
		for rank, listed := range list {
			got, own := float64(listed.Score), score(group, int(listed.Item))
			if !(math.Abs(got+want[rank]) < 1e-4 && math.Abs(got-own) < 1e-4) || f.Basket(group).Has(listed.Item) {
				t.Fatalf("group %d, rank %d: got %v, whose score is %g; want %g", group, rank, listed, own, -want[rank])
			}
		}
	}
}

func TestAWholeBasisGivesTheRidgeRegression(t *testing.T) {
	const groups, items, ridge = 150, 70, 8
	entries := tastes(groups, items)
	r := matrixOf(groups, items, entries)
	a, degrees := symmetricWalk(r), degreesOf(r)
	shifted := mat.DenseCopyOf(a)
	for i := range items {
		shifted.Set(i, i, a.At(i, i)+ridge)
	}
	var weights, scores mat.Dense
	if err := weights.Solve(shifted, a); err != nil {
		t.Fatal(err)
	}
	weights.Apply(func(i, j int, w float64) float64 { return w * math.Pow(degrees[j]/degrees[i], 0.25) }, &weights)
	scores.Mul(r, &weights)

	s := newGroupSpace(NewHistory(groups, items, entries))
	for _, s.crowded = range []bool{false, true} {
		wantLists(t, s.filter(Settings{Ridge: ridge}, basisOf(t, s)), 5, nil, scores.At)
	}
}

func TestARoughBasisHasTheTopEigenvaluesAndScreensExactly(t *testing.T) {
	const groups, items = 400, 450
	entries := tastes(groups, items)
	s := newGroupSpace(NewHistory(groups, items, entries))
	basis := basisOf(t, s)
	var exact mat.EigenSym
	exact.Factorize(symmetricWalk(matrixOf(groups, items, entries)), false)
	values := exact.Values(nil)
	for j, got := range basis.Values[:64] {
		if want := values[items-1-j]; !(math.Abs(got/want-1) < 1e-3) {
			t.Fatalf("eigenvalue %d is %g, want %g", j, got, want)
		}
	}

	f := s.filter(sparsePreset, basis)
	f.screen = func() screen { return newScreen(f, 20) }
	every, allowed := make([]int32, items), make([]bool, items)
	for item := range every {
		every[item], allowed[item] = int32(item), item%3 > 0
	}
	baskets := make([]Basket, groups)
	for group := range baskets {
		baskets[group] = f.Basket(group)
	}
	scores, err := f.Scores(t.Context(), baskets, slices.Repeat([][]int32{every}, groups), nil)
	if err != nil {
		t.Fatal(err)
	}
	wantLists(t, f, 7, allowed, func(group, item int) float64 { return float64(scores[group][item]) })
}

func TestPartnersCountPathsOfTwoAndThree(t *testing.T) {
	const items = 60
	var entries graph.Entries // a ring with some chords, so that some items are out of reach
	for item := range int32(items) {
		entries.Row, entries.Col = append(entries.Row, item, item/4), append(entries.Col, (item+1)%items, item/2)
	}
	w := matrixOf(items, items, graph.Entries{
		Row: slices.Concat(entries.Row, entries.Col), Col: slices.Concat(entries.Col, entries.Row),
	})
	degrees := degreesOf(w)
	var step, two, three mat.Dense
	step.Apply(func(i, _ int, value float64) float64 { return value / degrees[i] }, w)
	two.Mul(w, &step)
	three.Mul(&two, &step)
	two.Add(&two, &three)
	for _, byPaths := range []bool{false, true} {
		f := forPairs(NewHistory(items, items, entries, entries.Transposed()), byPaths)
		wantLists(t, f, 50, nil, two.At)
		scores, _ := f.Scores(t.Context(), []Basket{f.Basket(9)}, [][]int32{{5}}, nil)
		if !(math.Abs(float64(scores[0][0])/two.At(5, 9)-1) < 1e-5) {
			t.Errorf("a pair scores %g, want %g", scores[0][0], two.At(5, 9))
		}
	}
}

func TestReasonsAreTheLargestTermsOfAScore(t *testing.T) {
	entries := tastes(150, 70)
	times := make([]float64, len(entries.Row))
	for i := range times {
		times[i] = float64(i)
	}
	s := newGroupSpace(NewTimedHistory(150, 70, entries, times))
	f := s.filter(Settings{Ridge: 16, LowPass: 2, Popularity: 0.2, Trend: 1, HalfLife: 3}, basisOf(t, s))
	basket := f.Basket(3)
	lists, _ := f.Rank(t.Context(), 1, func(int) Basket { return basket }, 4, nil, nil)
	reasons, err := f.Because(t.Context(), basket, lists[0], 3)
	if err != nil {
		t.Fatal(err)
	}
	for rank, listed := range lists[0] {
		best, total := NewBest(3), float32(0)
		for i, item := range basket.Items {
			alone := Basket{Items: []int32{item}, weights: basket.weights[i : i+1]}
			term, _ := f.Scores(t.Context(), []Basket{alone}, [][]int32{{listed.Item}}, nil)
			best.Offer(Scored{item, term[0][0]})
			total += term[0][0]
		}
		near := func(a, b Scored) bool { return a.Item == b.Item && math.Abs(float64(a.Score-b.Score)) < 1e-5 }
		want := best.Sorted()
		if !slices.EqualFunc(reasons[rank], want, near) || !near(listed, Scored{listed.Item, total}) {
			t.Errorf("%v has reasons %v; want %v, of %g in all", listed, reasons[rank], want, total)
		}
	}
}

func TestTuningHidesWholeOrdersAndTheLatest(t *testing.T) {
	var entries graph.Entries
	var times []float64
	for group := range int32(leastGroups + 1) {
		for item, time := range []float64{1, 9, 2, 9, 3} {
			if group == 0 {
				time = 5 // one order, of which nothing would be left
			}
			entries.Row, entries.Col = append(entries.Row, group), append(entries.Col, int32(item))
			times = append(times, time)
		}
	}
	h := NewTimedHistory(leastGroups+1, 5, entries, times)
	hidden, latest := hide(h, rand.New(rand.NewPCG(0, 0)))
	if !latest || len(hidden) != leastGroups || hidden[0] != nil || !slices.Equal(hidden[7], []int32{1, 3}) {
		t.Fatalf("latest is %t, and hidden %v", latest, hidden)
	}
	rest := h.without(hidden)
	if !slices.Equal(rest.Of(7), []int32{0, 2, 4}) || !slices.Equal(rest.ages(7), []int{2, 1, 0}) {
		t.Errorf("items %v are left, of ages %v", rest.Of(7), rest.ages(7))
	}
}

// A trial ranks candidates again from a few stored terms. It must agree with lists that are made anew.
func TestATrialScoresAsTheFilterDoes(t *testing.T) {
	h := NewHistory(200, candidates, tastes(200, candidates))
	hidden, _ := hide(h, rand.New(rand.NewPCG(0, 0)))
	s := newGroupSpace(h.without(hidden))
	basis := basisOf(t, s)
	basis = Basis{basis.Values[:40], basis.Vectors.ColRange(0, 40)}
	tried, err := newTrial(t.Context(), s, basis, hidden, 0)
	if err != nil {
		t.Fatal(err)
	}
	var wanted []Wanted
	for group, items := range hidden {
		wanted = append(wanted, Wanted{group, items})
	}
	for _, settings := range []Settings{densePreset, sparsePreset} {
		_, gains := tried.best([]Settings{settings})
		verdict, _ := s.filter(settings, basis).Judge(t.Context(), wanted, judgedRanks, nil, nil)
		if got := sum(gains) / float64(len(gains)); !(got > 0.1 && math.Abs(got-verdict.NDCG) < 1e-3) {
			t.Errorf("%+v: NDCG is %g in the trial, and %g in lists", settings, got, verdict.NDCG)
		}
	}
}

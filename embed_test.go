package eigenpair_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/eigen"
	"github.com/eigenpair/eigenpair/internal/kernel/kerneltest"
)

// plain asks for the paper's graph, without teleport.
func plain(k int) eigenpair.EmbedOptions { return eigenpair.EmbedOptions{K: k, Teleport: new(0.0)} }

// descending sorts value(0), …, value(n−1).
func descending(n int, value func(j int) float64) []float64 {
	values := make([]float64, n)
	for j := range values {
		values[j] = value(j)
	}
	slices.Sort(values)
	slices.Reverse(values)
	return values
}

type closedForm struct {
	name     string
	input    eigenpair.Input
	k        int
	spectrum []float64
}

// closedForms has each shape at a size that the solver's block spans, and at one that it must iterate on.
func closedForms() (forms []closedForm) {
	add := func(shape string, n, k int, input eigenpair.Input, value func(j int) float64) {
		forms = append(forms, closedForm{fmt.Sprintf("%s of %d", shape, n), input, k, descending(n, value)})
	}
	oneThen := func(rest float64) func(int) float64 {
		return func(j int) float64 { return max(rest, float64(1-2*j)) }
	}
	for _, size := range [][2]int{{12, 12}, {30, 4}, {200, 5}, {401, 40}} {
		n, k := size[0], size[1]
		add("cycle", n, k, cycleOf(n), func(j int) float64 { return math.Cos(2 * math.Pi * float64(j) / float64(n)) })
		add("path", n, k, separatePaths(n),
			func(j int) float64 { return math.Cos(math.Pi * float64(j) / float64(n-1)) })
	}
	for _, size := range [][2]int{{30, 10}, {200, 20}} {
		n, k := size[0], size[1]
		add("complete graph", n, k, completeOn(n), oneThen(-1/float64(n-1)))
		add("star", n, k, starOf(n-1), oneThen(0))
	}
	add("whole star", 9, 9, starOf(8), func(j int) float64 { return []float64{1, -1, 0}[min(j, 2)] })
	for _, size := range [][2]int{{4, 16}, {8, 9}, {8, 37}} {
		d, k := size[0], size[1]
		ones := func(j int) float64 { return float64(bits.OnesCount(uint(j))) }
		add("cube", 1<<d, k, cubeOf(d), func(j int) float64 { return 1 - 2*ones(j)/float64(d) })
		add("flipped bits", 1<<d, k, flippedBits(d, 0.1), func(j int) float64 { return math.Pow(0.8, 2*ones(j)) })
	}
	for _, n := range []int{31, 200} {
		add("noisy line", n, 8, noisyLine(n, 1, 0.75),
			func(j int) float64 { return math.Pow(1/(1+0.75*0.75), float64(j)) })
	}
	add("ten paths", 10, 10, separatePaths(20, 21, 22, 23, 24, 25, 26, 27, 28, 29), oneThen(1))
	return forms
}

func TestEmbedMatchesClosedForms(t *testing.T) {
	forms := closedForms()
	kerneltest.EachPath(t, func(t *testing.T) {
		for _, form := range forms {
			t.Run(form.name, func(t *testing.T) {
				wantMinimiser(t, modelToProbe(t, form.input, plain(form.k)), denseGraph(form.input, 0),
					form.spectrum[:form.k])
			})
		}
	})
}

// wantMinimiser checks that F, with rows √w·f, has Ā·F = F·Λ and FᵀF = Λ, for the
// positive ones of these eigenvalues, and zeros for the rest.
func wantMinimiser(t *testing.T, model *eigenpair.Model, w *mat.Dense, eigenvalues []float64) {
	t.Helper()
	info, f := model.Info(), exportedMatrix(t, model, eigenpair.ExportOptions{On: eigenpair.SideItems})
	wantClose(t, "eigenvalues", info.Eigenvalues, eigenvalues, info.Tolerance)
	weights := rowSums(w)
	wantClose(t, "first column", mat.Col(nil, 0, f), slices.Repeat([]float64{1}, len(weights)), 0)
	scaled := scaledByRoots(f, weights)
	var image, gram mat.Dense
	image.Mul(denseAdjacency(w), scaled)
	gram.Mul(scaled.T(), scaled)
	for j, value := range info.Eigenvalues {
		want := make([]float64, info.K)
		if value <= info.Tolerance {
			wantClose(t, "a zero column's inner products", gram.RawRowView(j), want, 0)
			continue
		}
		want[j] = value
		wantClose(t, "inner products", gram.RawRowView(j), want, 2e-5)
		var residual mat.VecDense
		residual.AddScaledVec(image.ColView(j), -value, scaled.ColView(j))
		if norm := residual.Norm(2) / math.Sqrt(
			value,
		); !(norm <= info.MaxResidual+2e-6 && info.MaxResidual <= info.Tolerance) {
			t.Errorf("column %d has the residual %g, and the model claims at most %g", j, norm, info.MaxResidual)
		}
	}
}

func scaledByRoots(f *mat.Dense, weights []float64) *mat.Dense {
	var scaled mat.Dense
	scaled.Apply(func(x, _ int, value float64) float64 { return value * math.Sqrt(weights[x]) }, f)
	return &scaled
}

// reweighted returns communities whose weights are 10 to a power between lo and hi.
func reweighted(lo, hi float64) *eigenpair.Pairs {
	pairs, _ := communities(180)
	stream := rand.New(rand.NewPCG(7, 8))
	for i := range pairs.Weights {
		pairs.Weights[i] = float32(math.Pow(10, lo+(hi-lo)*stream.Float64()))
	}
	return pairs
}

func TestEmbedMatchesTheDenseGraph(t *testing.T) {
	loops := reweighted(0, 1)
	loops.First, loops.Second = append(loops.First, 0, 5, 1, 2, 1), append(loops.Second, 0, 5, 2, 1, 2)
	loops.Weights = append(loops.Weights, 30, 2, 1, 4, 9)
	inputs := map[string]eigenpair.Input{
		"self-pairs and repeats": loops,
		"huge weights":           reweighted(37, 38.5),
		"tiny weights":           reweighted(-44, -40),
		"weights of any size":    reweighted(-12, 12),
		"many components":        separatePaths(2, 2, 2, 3, 3, 5, 8, 13, 120),
		"groups":                 topicalGroups(100, 160),
		"four groups":            topicalGroups(4, 200),
		"one group":              groupsWeighted(1, 150, func(_, item int) float64 { return float64(1 + item) }),
		"groups of rank three": groupsWeighted(90, 150,
			func(group, item int) float64 { return float64((group%3 + item) % 3) }),
		"one item": joined(1, func(join func(a, b int)) { join(0, 0) }),
	}
	for name, input := range inputs {
		for _, teleport := range []float64{0, 0.1, 0.9} {
			t.Run(fmt.Sprint(name, ", teleport ", teleport), func(t *testing.T) {
				w := denseGraph(input, teleport)
				spectrum := denseSpectrum(t, denseAdjacency(w))
				check := func(t *testing.T) {
					model := modelToProbe(t, input, eigenpair.EmbedOptions{K: 12, Teleport: &teleport})
					wantMinimiser(t, model, w, spectrum[:min(12, len(spectrum))])
				}
				if teleport == 0.1 {
					kerneltest.EachPath(t, check)
				} else {
					check(t)
				}
			})
		}
	}
}

// directLoss sums −2·E[f(x)ᵀf(x⁺)] + E[(f(x)ᵀf(x⁻))²] term by term.
func directLoss(w, f *mat.Dense) (loss float64) {
	weights := rowSums(w)
	for x := range weights {
		for y := range weights {
			product := mat.Dot(f.RowView(x), f.RowView(y))
			loss += -2*w.At(x, y)*product + weights[x]*weights[y]*product*product
		}
	}
	return loss
}

// Lemma 3.2 of HaoChen, Wei, Gaidon and Ma.
func TestEmbedAttainsTheLeastLoss(t *testing.T) {
	const k = 8
	for _, input := range []eigenpair.Input{reweighted(0, 1), topicalGroups(40, 120), cycleOf(9)} {
		model, w := modelToProbe(t, input, eigenpair.EmbedOptions{K: k}), denseGraph(input, 0.1)
		a := denseAdjacency(w)
		f := exportedMatrix(t, model, eigenpair.ExportOptions{})
		least := 0.0
		for _, value := range denseSpectrum(t, a)[:k] {
			least -= math.Pow(max(value, 0), 2)
		}
		wantClose(t, "loss, summed and reported", []float64{directLoss(w, f), model.Info().Loss},
			[]float64{least, least}, 1e-5)

		stream := rand.New(rand.NewPCG(9, 10))
		for _, noise := range []float64{0.02, 1} {
			var other, difference mat.Dense
			other.Apply(func(_, _ int, value float64) float64 { return value + noise*stream.NormFloat64() }, f)
			scaled := scaledByRoots(&other, rowSums(w))
			difference.Mul(scaled, scaled.T())
			difference.Sub(a, &difference)
			loss, frobenius := directLoss(w, &other), math.Pow(difference.Norm(2), 2)-math.Pow(mat.Norm(a, 2), 2)
			if !(math.Abs(loss-frobenius) < 1e-9 && loss > least) {
				t.Errorf("with noise %g the loss is %g, its Frobenius form %g, and the minimum %g", noise, loss,
					frobenius, least)
			}
		}
	}
}

// Two stars of m leaves, with their hubs joined, have λ_2 = m/(m+1).
func TestEmbedIsAccurateAtHubs(t *testing.T) {
	const leaves = 30_000
	pairs := joined(2+2*leaves, func(join func(a, b int)) {
		join(0, 1)
		for leaf := range 2 * leaves {
			join(leaf%2, 2+leaf)
		}
	})
	kerneltest.EachPath(t, func(t *testing.T) {
		model := modelToProbe(t, pairs, plain(3))
		wantClose(t, "eigenvalues", model.Info().Eigenvalues, []float64{1, leaves / (leaves + 1.0), 0}, 1e-5)
		f := must(model.Export(eigenpair.ExportOptions{}))(t)
		wantClose(t, "hubs and leaves", []float32{f.Row(0)[1] * f.Row(1)[1], f.Row(0)[1] * f.Row(2)[1]},
			[]float32{-1, 1}, 1e-3)
	})
}

func TestEmbedTakesMemoryLinearInAHugeBasket(t *testing.T) {
	const items = 50_000
	baskets := &eigenpair.Groups{GroupIDs: numberedIDs("g", 101), ItemIDs: numberedIDs("i", items)}
	for item := range int32(items) {
		baskets.Group, baskets.Item = append(baskets.Group, 0), append(baskets.Item, item)
	}
	for item := range int32(300) {
		baskets.Group, baskets.Item = append(baskets.Group, 1+item/3), append(baskets.Item, item)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	info := modelToProbe(t, baskets, plain(4)).Info()
	runtime.ReadMemStats(&after)
	if perItem := (after.TotalAlloc - before.TotalAlloc) / items; perItem > 5000 {
		t.Errorf("allocated %d bytes for each item", perItem)
	}
	// Half of a small basket's pairs stay within it.
	wantClose(t, "eigenvalues", info.Eigenvalues, []float64{1, 0.5, 0.5, 0.5}, 1e-4)
	wantNote(t, info.Notes, `the group "g0" holds 99%`, true)
}

func TestEmbedAnswersForEveryKOnTwoCliques(t *testing.T) {
	pairs := pairsWhere(8, func(a, b int) bool { return a/4 == b/4 || a == 3 && b == 4 })
	w := denseGraph(pairs, 0)
	spectrum := denseSpectrum(t, denseAdjacency(w))
	for k := 1; k <= 20; k++ {
		model := modelToProbe(t, pairs, plain(k))
		wantMinimiser(t, model, w, spectrum[:min(k, 8)])
		wantNote(t, model.Info().Notes, "k is lowered", k > 8)
	}
}

func TestEmbedEndsOnALongPath(t *testing.T) {
	const n = 5000
	info := modelToProbe(t, separatePaths(n), plain(3)).Info()
	wantClose(t, "eigenvalues", info.Eigenvalues,
		[]float64{1, math.Cos(math.Pi / (n - 1)), math.Cos(2 * math.Pi / (n - 1))}, 1e-4)
}

func TestEmbedReportsAToleranceThatCannotBeMet(t *testing.T) {
	_, err := eigenpair.Embed(t.Context(), reweighted(0, 1), eigenpair.EmbedOptions{K: 4, Tolerance: 1e-13})
	if stalled, ok := errors.AsType[*eigen.ConvergenceError](err); !ok || slices.Max(stalled.Best.Residuals) > 1e-5 {
		t.Errorf("got %v, want a ConvergenceError with small residuals", err)
	}
}

func TestEmbedStopsWhenCancelled(t *testing.T) {
	for _, input := range []eigenpair.Input{separatePaths(2000), mixedTable(300)} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := eigenpair.Embed(ctx, input,
			eigenpair.EmbedOptions{K: 4, Progress: func(string, int64, int64) { cancel() }})
		cancel()
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%T: got %v", input, err)
		}
	}
}

func TestEmbedWarnings(t *testing.T) {
	for _, c := range []struct {
		input      eigenpair.Input
		k          int
		note       string
		components int
	}{
		{starOf(199), 20, "only 1 of the 20 eigenvalues are positive", 1},
		{starOf(199), 2, `the item "0" holds 50%`, 1},
		{completeOn(30), 10, "the other columns are zero", 1},
		{cycleOf(40), 4, "splits eigenvalues", 1},
		{separatePaths(200, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2), 8, "small components take", 11},
	} {
		info := modelToProbe(t, c.input, plain(c.k)).Info()
		wantNote(t, info.Notes, c.note, true)
		if info.Components != c.components {
			t.Errorf("%s: got %d components, want %d", c.note, info.Components, c.components)
		}
	}
	if notes := modelToProbe(t, cycleOf(40), plain(5)).Info().Notes; len(notes) > 0 {
		t.Errorf("a harmless graph got the notes %q", notes)
	}
}

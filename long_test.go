package eigenpair_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/eigenpair/eigenpair"
)

// gridOf joins each cell, numbered row by row, with the next in its row and in its column.
func gridOf(rows, cols int) *eigenpair.Pairs {
	return joined(rows*cols, func(join func(a, b int)) {
		for x := range rows * cols {
			if (x+1)%cols != 0 {
				join(x, x+1)
			}
			if x+cols < rows*cols {
				join(x, x+cols)
			}
		}
	})
}

// windowsOf has a group for each three consecutive items.
func windowsOf(items int) *eigenpair.Groups {
	g := &eigenpair.Groups{GroupIDs: numberedIDs("g", items-2), ItemIDs: numberedIDs("i", items)}
	for group := range int32(items - 2) {
		g.Group = append(g.Group, group, group, group)
		g.Item = append(g.Item, group, group+1, group+2)
	}
	return g
}

func TestTeleportIsChosenFromTheGraph(t *testing.T) {
	network, _ := communities(600)
	frayed := separatePaths(200)
	frayed.Weights = slices.Repeat([]float32{1}, len(frayed.First))
	frayed.Weights[0] = 1e-35
	stream := rand.New(rand.NewPCG(3, 4))
	band := joined(1500, func(join func(a, b int)) {
		for i := range 7 * 1499 {
			join(i/7, min(1499, i/7+1+stream.IntN(120)))
		}
	})
	crossed := separatePaths(200)
	crossed.Weights = slices.Repeat([]float32{1}, len(crossed.First))
	for range 100 {
		crossed.First = append(crossed.First, stream.Int32N(200))
		crossed.Second = append(crossed.Second, stream.Int32N(200))
		crossed.Weights = append(crossed.Weights, 1e-9)
	}
	for name, c := range map[string]struct {
		input    eigenpair.Input
		teleport float64
	}{
		"a network":               {network, 0.1},
		"groups":                  {topicalGroups(100, 160), 0.1},
		"a chain":                 {separatePaths(200), 0},
		"a thick chain":           {band, 0},
		"faint shortcuts":         {crossed, 0},
		"a small sheet":           {gridOf(20, 24), 0},
		"a chain with an outlier": {frayed, 5e-5},
		"a chain of groups":       {windowsOf(200), 0},
		"a chain and islands":     {separatePaths(400, 2, 2, 3), 3e-4},
	} {
		t.Run(name, func(t *testing.T) {
			options, l := eigenpair.EmbedOptions{K: 3}, listed(t, c.input)
			shared := must(eigenpair.Load(must(l.embed(t, 3, options, nil))(t)))(t)
			defer shared.Close() //nolint:errcheck // it was only read
			for _, info := range []eigenpair.Info{modelToProbe(t, c.input, options).Info(), shared.Info()} {
				if info.Teleport != c.teleport {
					t.Errorf("the teleport is %g, want %g", info.Teleport, c.teleport)
				}
				wantNote(t, info.Notes, fmt.Sprintf("is %g; the usual 0.1", c.teleport), c.teleport != 0.1)
			}
		})
	}
}

func TestNotesOnLongGraphs(t *testing.T) {
	options := eigenpair.EmbedOptions{K: 2}
	wantNote(t, modelToProbe(t, separatePaths(2000, 20), options).Info().Notes, "the second among them", true)
}

func TestRanksRefuseAChainThatTheyCannotResolve(t *testing.T) {
	options := eigenpair.EmbedOptions{K: 2}
	weak := separatePaths(120) // short enough, but for its weights
	for i := range weak.First {
		weak.Weights = append(weak.Weights, []float32{1, 3e-4}[i%2])
	}
	for _, chain := range []*eigenpair.Pairs{separatePaths(4000), separatePaths(4000, 2, 2), weak} {
		if _, err := listed(t, chain).embed(t, 2, options, nil); !errors.Is(err, eigenpair.ErrLimit) {
			t.Errorf("a chain of %d items gives %v", len(chain.IDs), err)
		}
	}
}

func TestAChainComesOutInOrder(t *testing.T) {
	for _, c := range []struct{ items, k int }{{200, 64}, {1000, 64}, {2000, 64}, {2000, 2}} {
		model := modelToProbe(t, separatePaths(c.items), eigenpair.EmbedOptions{K: c.k})
		second := mat.Col(nil, 1, exportedMatrix(t, model, eigenpair.ExportOptions{}))
		if second[0] > 0 {
			slices.Reverse(second)
		}
		if !slices.IsSorted(second) || len(slices.Compact(second)) < c.items {
			t.Errorf("%+v: the second column is not monotone", c)
		}
	}
}

// The gaps of the longer one are 1e-9, far below the rounding errors of float32.
func TestAVeryLongChainHasItsCosines(t *testing.T) {
	for n, k := range map[int]int{60_000: 3, 5000: 30} {
		wantCosines(t, modelToProbe(t, separatePaths(n), eigenpair.EmbedOptions{K: k}), n, k)
	}
}

func wantCosines(t *testing.T, model *eigenpair.Model, n, k int) {
	f := exportedMatrix(t, model, eigenpair.ExportOptions{})
	for j := 1; j < k; j++ {
		frequency, want := float64(j)*math.Pi/float64(n-1), make([]float64, n)
		for x := range want {
			want[x] = math.Copysign(math.Sqrt2, f.At(0, j)) * math.Cos(frequency*float64(x))
		}
		wantClose(t, "column", mat.Col(nil, j, f), want, 5e-3)
		gap := (1 - model.Info().Eigenvalues[j]) / (1 - math.Cos(frequency))
		wantClose(t, "the gap over its closed form", []float64{gap}, []float64{1}, 1e-3)
	}
	wantNote(t, model.Info().Notes, "splits eigenvalues", false)
}

func TestASwissRollIsUnrolledAtAnyThreadCount(t *testing.T) {
	const rows = 5000
	stream := rand.New(rand.NewPCG(1, 2))
	var cells []float32
	places := make([]float64, rows) // the rows come in order along the roll
	for i := range places {
		places[i] = float64(i)
		turn := 1.5 * math.Pi * (1 + 2*places[i]/rows)
		cells = append(cells, float32(turn*math.Cos(turn)), 21*stream.Float32(), float32(turn*math.Sin(turn)))
	}
	embed := func(threads int) ([]byte, *eigenpair.Model) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		table := tableOf(numberColumns("x", "y", "z"), cells...)
		return saveAndLoad(t, modelToProbe(t, table, eigenpair.EmbedOptions{K: 3}))
	}
	file, model := embed(1)
	if other, _ := embed(3); !bytes.Equal(file, other) {
		t.Error("three threads give other bytes than one")
	}
	f, order := exportedMatrix(t, model, eigenpair.ExportOptions{}), slices.Clone(places)
	slices.SortFunc(order, func(a, b float64) int { return cmp.Compare(f.At(int(a), 1), f.At(int(b), 1)) })
	if correlation := math.Abs(stat.Correlation(order, places, nil)); !(correlation > 0.995) {
		t.Errorf("the rank correlation is %g", correlation)
	}
}

func TestLongGroupsMatchTheDenseGraph(t *testing.T) {
	for _, teleport := range []float64{0, 1e-3} {
		groups := windowsOf(250)
		w := denseGraph(groups, teleport)
		model := modelToProbe(t, groups, eigenpair.EmbedOptions{K: 4, Teleport: &teleport})
		wantMinimiser(t, model, w, denseSpectrum(t, denseAdjacency(w))[:4])
	}
}

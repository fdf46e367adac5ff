package eigenpair_test

import (
	"errors"
	"math"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair"
)

// precise leaves little of the solver's error in a stored vector.
func precise(teleport float64) eigenpair.EmbedOptions {
	return eigenpair.EmbedOptions{K: 8, Teleport: &teleport, Tolerance: 5e-6}
}

// linksBy adds to each row's links the ids of the columns that the entries give it.
func linksBy(links [][]eigenpair.Link, rows, columns []int32, columnIDs []string,
	weights []float32) [][]eigenpair.Link {
	for i, row := range rows {
		links[row] = append(links[row], eigenpair.Link{ID: columnIDs[columns[i]], Weight: weightAt(weights, i)})
	}
	return links
}

// wantStoredVectors places every stored vector anew, each in its own goroutine.
func wantStoredVectors(t *testing.T, model *eigenpair.Model, on eigenpair.Side,
	place func(i int) (eigenpair.Placement, error)) {
	t.Helper()
	stored := must(model.Export(eigenpair.ExportOptions{On: on}))(t)
	placed := make([]float32, len(stored.Values))
	var callers sync.WaitGroup
	for i := range stored.IDs {
		callers.Go(func() {
			placement, err := place(i)
			if err != nil {
				t.Error(err)
			}
			copy(placed[i*stored.K:], placement.Vector)
		})
	}
	callers.Wait()
	wantClose(t, "placed "+string(on), placed, stored.Values, 1e-3)
}

func TestAKnownItemsPairsGiveItsVector(t *testing.T) {
	pairs, _ := communities(240)
	links := linksBy(make([][]eigenpair.Link, 240), pairs.First, pairs.Second, pairs.IDs, pairs.Weights)
	links = linksBy(links, pairs.Second, pairs.First, pairs.IDs, pairs.Weights)
	for _, teleport := range []float64{0, 0.3} {
		options := precise(teleport)
		if teleport > 0 {
			options.Align = modelToProbe(t, pairs, precise(0))
		}
		_, model := saveAndLoad(t, modelToProbe(t, pairs, options))
		wantStoredVectors(t, model, eigenpair.SideItems,
			func(i int) (eigenpair.Placement, error) { return model.ApplyItem(links[i]) })
	}
}

func TestKnownGroupsAndTheirItemsGiveTheirVectors(t *testing.T) {
	g := topicalGroups(100, 160)
	members := linksBy(make([][]eigenpair.Link, 100), g.Group, g.Item, g.ItemIDs, g.Weights)
	holders := linksBy(make([][]eigenpair.Link, 160), g.Item, g.Group, g.GroupIDs, g.Weights)
	for _, teleport := range []float64{0, 0.3} {
		_, model := saveAndLoad(t, modelToProbe(t, g, precise(teleport)))
		wantStoredVectors(t, model, eigenpair.SideGroups,
			func(i int) (eigenpair.Placement, error) { return model.ApplyGroup(members[i]) })
		wantStoredVectors(t, model, eigenpair.SideItems,
			func(i int) (eigenpair.Placement, error) { return model.ApplyItem(holders[i]) })

		var means mat.Dense
		joint := denseJoint(g, teleport)
		p := rowSums(joint)
		means.Mul(joint, exportedMatrix(t, model, eigenpair.ExportOptions{}))
		means.Apply(func(group, _ int, value float64) float64 { return value / p[group] }, &means)
		stored := exportedMatrix(t, model, eigenpair.ExportOptions{On: eigenpair.SideGroups})
		wantClose(t, "means of views", stored.RawMatrix().Data, means.RawMatrix().Data, 1e-5)
	}
}

func TestAStoredRowGivesItsVector(t *testing.T) {
	table := mixedTable(120)
	table.Values[1] = missing
	_, model := saveAndLoad(t, modelToProbe(t, table, eigenpair.EmbedOptions{K: 8, Standardize: true}))
	wantStoredVectors(t, model, eigenpair.SideItems, func(i int) (eigenpair.Placement, error) {
		row := table.Values[3*i:]
		return model.ApplyRow(map[string]float64{"x": float64(row[0]), "y": float64(row[1])},
			map[string]string{"shade": table.Columns[2].Categories[int(row[2])]})
	})

	// The same rows, with the columns and the categories in another order.
	var values []float32
	for row := range slices.Chunk(table.Values, 3) {
		values = append(values, 1-row[2], row[1], 99, row[0])
	}
	columns := append(
		[]eigenpair.Column{{Name: "shade", Categories: []string{"light", "dark"}}},
		numberColumns("y", "extra", "x")...)
	applied := must(model.Apply(t.Context(), tableOf(columns, values...), eigenpair.ApplyOptions{}))(t)
	wantClose(t, "rows", applied.Vectors.Values, must(model.Export(eigenpair.ExportOptions{}))(t).Values, 0)
}

func TestNewRowsAreLabelledByTheirBlob(t *testing.T) {
	model := modelToProbe(t, mixedTable(150), eigenpair.EmbedOptions{K: 6})
	model = probeOrFail(t, model, parseLabels("r0=a r1=b r2=c r3=a r4=b r5=c"), eigenpair.ProbeOptions{}).Model
	columns := append(numberColumns("x", "y"), eigenpair.Column{Name: "shade", Categories: []string{"dark", "mauve"}})
	rows := tableOf(columns, 0.1, 0, 0, 8.2, missing, 1, missing, missing, missing, 15.5, 1, missing)
	applied := must(model.Apply(t.Context(), rows, eigenpair.ApplyOptions{}))(t)
	if !slices.Equal(applied.Vectors.Labels, []string{"a", "b", "c"}) ||
		!slices.Equal(applied.Unplaced, []string{"r2"}) {
		t.Errorf("got the labels %q, and left out %q", applied.Vectors.Labels, applied.Unplaced)
	}
	wantNote(t, applied.Notes, "not seen their category: 1", true)
	must(model.ApplyRow(map[string]float64{"x": 3e38, "y": -3e38}, nil))(t)
}

func TestApplyPlacesOnlyNewItemsThatTouchKnownOnes(t *testing.T) {
	model := modelToProbe(t, cycleOf(12), eigenpair.EmbedOptions{K: 3})
	pairs := &eigenpair.Pairs{
		IDs:    []string{"0", "2", "twin", "lost", "stray"},
		First:  []int32{0, 2, 0, 3},
		Second: []int32{2, 1, 1, 4},
	}
	applied := must(model.Apply(t.Context(), pairs, eigenpair.ApplyOptions{}))(t)
	if !slices.Equal(applied.Vectors.IDs, []string{"twin"}) ||
		!slices.Equal(applied.Unplaced, []string{"lost", "stray"}) {
		t.Errorf("placed %q, and left out %q", applied.Vectors.IDs, applied.Unplaced)
	}
	wantClose(t, "the twin of 1", applied.Vectors.Values, must(model.Export(eigenpair.ExportOptions{}))(t).Row(1), 1e-5)
	wantNote(t, applied.Notes, "with a known one: 2", true)
}

func TestApplyChoosesTheSideOfGroups(t *testing.T) {
	g := topicalGroups(40, 60)
	model := modelToProbe(t, g, precise(0.1))
	applied := must(model.Apply(t.Context(), g, eigenpair.ApplyOptions{}))(t)
	wantClose(t, "groups", applied.Vectors.Values,
		must(model.Export(eigenpair.ExportOptions{On: eigenpair.SideGroups}))(t).Values, 1e-5)
	wantNote(t, applied.Notes, "no item is new", true)

	renamed := *g
	renamed.ItemIDs = append([]string{"new"}, g.ItemIDs[1:]...)
	applied = must(model.Apply(t.Context(), &renamed, eigenpair.ApplyOptions{}))(t)
	wantClose(t, "the new item", applied.Vectors.Values, must(model.Export(eigenpair.ExportOptions{}))(t).Row(0), 1e-3)
}

// A basket's id is a line number, which must not be taken for that of a stored basket.
func TestNewBasketsAreNotLookedUpByID(t *testing.T) {
	g := topicalGroups(40, 60)
	g.Kind = eigenpair.KindBaskets
	model := modelToProbe(t, g, precise(0.1))
	place := func(id string) []float32 {
		basket := &eigenpair.Groups{
			GroupIDs: []string{id},
			ItemIDs:  []string{"i1", "new"},
			Group:    []int32{0, 0},
			Item:     []int32{0, 1},
		}
		return must(model.Apply(t.Context(), basket, eigenpair.ApplyOptions{}))(t).Vectors.Values
	}
	wantClose(t, "the new item", place("g0"), place("other"), 0)
}

func TestPlacingRefusals(t *testing.T) {
	pairs, table := modelToProbe(t, cycleOf(6), plain(2)), modelToProbe(t, mixedTable(30), plain(2))
	text := modelToProbe(t, topicalGroups(8, 12), plain(2))
	errorOf := func(_ any, err error) error { return err }
	x := map[string]float64{"x": 1}
	for words, err := range map[string]error{
		"has weight -1":     errorOf(pairs.ApplyItem([]eigenpair.Link{{ID: "0", Weight: -1}})),
		"has weight NaN":    errorOf(pairs.ApplyItem([]eigenpair.Link{{ID: "0", Weight: math.NaN()}})),
		"has no groups":     errorOf(pairs.ApplyText("hello")),
		"cannot place rows": errorOf(pairs.ApplyRow(x, nil)),
		"nothing is new":    errorOf(pairs.Apply(t.Context(), cycleOf(6), eigenpair.ApplyOptions{})),
		"of that kind only": errorOf(pairs.Apply(t.Context(), mixedTable(3), eigenpair.ApplyOptions{})),
		"takes items or groups": errorOf(text.Apply(t.Context(), topicalGroups(8, 12),
			eigenpair.ApplyOptions{On: "rows"})),
		`no column "z"`:     errorOf(table.ApplyRow(map[string]float64{"z": 1}, nil)),
		"both a number and": errorOf(table.ApplyRow(x, map[string]string{"x": "one"})),
		"holds text":        errorOf(table.ApplyRow(nil, map[string]string{"x": "one"})),
		"holds numbers":     errorOf(table.ApplyRow(map[string]float64{"shade": 1}, nil)),
		"is not finite":     errorOf(table.ApplyRow(map[string]float64{"x": 1e300}, nil)),
		`"y", which the model w`: errorOf(table.Apply(t.Context(), tableOf(numberColumns("x"), 1),
			eigenpair.ApplyOptions{})),
	} {
		wantRefusal(t, err, words)
	}
	for i, err := range []error{
		errorOf(pairs.ApplyItem([]eigenpair.Link{{ID: "ghost"}})), errorOf(text.ApplyText("unheard of")),
		errorOf(table.ApplyRow(nil, map[string]string{"shade": "mauve"})),
	} {
		if !errors.Is(err, eigenpair.ErrNothingKnown) {
			t.Errorf("case %d: got %v, want ErrNothingKnown", i, err)
		}
	}
}

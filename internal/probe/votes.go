package probe

import (
	"context"
	"runtime"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// Graph is the symmetric weights W of the pairs between items, without teleport.
type Graph interface {
	// Links returns one row of W, and may be called from many goroutines.
	Links(item int) (items []int32, weights []float32)
	// Spreader returns a function that replaces a block X of kernel.Lanes columns by
	// Σ_{j<terms} PʲX, where P = D⁻¹W and D holds the row sums of W.
	Spreader(terms int) func(block dense.Matrix)
}

// Links lists the known items with which one item is paired.
type Links struct {
	Items   []int32
	Weights []float32 // on the graph's scale; nil means all 1
}

func linksOf(graph Graph, item int) (l Links) {
	l.Items, l.Weights = graph.Links(item)
	return l
}

func (l Links) weight(i int) float32 {
	if l.Weights == nil {
		return 1
	}
	return l.Weights[i]
}

func (l Links) degree() (sum float64) {
	for i := range l.Items {
		sum += float64(l.weight(i))
	}
	return sum
}

// addRows adds to sum the linked items' rows, each times its link's weight.
func (l Links) addRows(sum []float32, rows dense.Matrix) {
	for i, item := range l.Items {
		addScaled(sum, l.weight(i), rows.Row(int(item)))
	}
}

const (
	// A walk has walkSteps steps. Where items × classes exceeds largeTraffic it has
	// fewerSteps, which saves two fifths of the time and loses a few tenths of a point at most.
	walkSteps, fewerSteps, largeTraffic = 6, 4, 1 << 24
	// abstention is the number of visits at which the votes have half their full weight.
	abstention = 0.01
	// maxSmoothingFloats bounds the memory of the walks at 1 GiB.
	maxSmoothingFloats = 1 << 28
)

// CanSmooth reports whether the walks of a problem of this size fit their memory limit.
func CanSmooth(items, examples, classes int) bool {
	return walkFloats(items, examples, classes) <= maxSmoothingFloats
}

func walkFloats(items, examples, classes int) float64 {
	return (float64(items) + (foldCount+1)*float64(examples)) * float64(classes)
}

// walks records where random walks from the examples go. With Y the items × classes
// count of examples, the expected visits in steps 1 to m are
//
//	Σ_{j=1..m} (Pᵀ)ʲ Y  =  W · traffic,     traffic = Σ_{j<m} Pʲ D⁻¹Y.
//
// A row of the traffic is what leaves an item along each unit of link weight, so any
// item, known or new, gets its visits from its links alone.
type walks struct {
	traffic dense.Matrix                // items × classes, from all folds
	visits  [foldCount + 1]dense.Matrix // examples × classes, from each fold
}

// source is the examples of one class in one fold, whose walks share a column.
type source struct {
	fold, class int
	items       []int
}

// sources returns those that are not empty, in the order of the classes.
func (t *Trainer) sources() []source {
	sources := make([]source, t.Classes*len(t.folds))
	for fold, members := range t.folds {
		for _, member := range members {
			example := t.Examples[member]
			for _, class := range example.Classes {
				s := &sources[class*len(t.folds)+fold]
				*s = source{fold, class, append(s.items, example.Item)}
			}
		}
	}
	return slices.DeleteFunc(sources, func(s source) bool { return len(s.items) == 0 })
}

// walk costs m − 1 products of the graph with foldCount·classes columns.
func (t *Trainer) walk(ctx context.Context) (*walks, error) {
	items, sources := t.Vectors.Rows, t.sources()
	w := &walks{traffic: dense.New(items, t.Classes)}
	for fold := range w.visits {
		w.visits[fold] = dense.New(len(t.Examples), t.Classes)
	}
	steps := walkSteps
	if len(w.traffic.Data) > largeTraffic {
		steps = fewerSteps
		defer runtime.GC() // so that tuning reuses the panels' memory, and does not add to it
	}
	spread, traffic, done := t.Graph.Spreader(steps), dense.New(items, kernel.Lanes), 0
	for panel := range slices.Chunk(sources, kernel.Lanes) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		t.release(traffic, panel)
		spread(traffic)
		t.collect(w, traffic, panel)
		done += len(panel)
		t.report("smoothing", done, len(sources))
	}
	return w, nil
}

// release sets a panel's traffic to D⁻¹Y.
func (t *Trainer) release(traffic dense.Matrix, panel []source) {
	clear(traffic.Data)
	for column, source := range panel {
		for _, item := range source.items {
			if degree := linksOf(t.Graph, item).degree(); degree > 0 {
				traffic.Row(item)[column] += float32(1 / degree)
			}
		}
	}
}

// collect files a panel's traffic under its classes, and the examples' visits under its folds.
func (t *Trainer) collect(w *walks, traffic dense.Matrix, panel []source) {
	parallel.For(traffic.Rows, 4096, func(lo, hi int) {
		for item := lo; item < hi; item++ {
			total, part := w.traffic.Row(item), traffic.Row(item)
			for column := range panel {
				total[panel[column].class] += part[column]
			}
		}
	})
	parallel.For(len(t.Examples), 256, func(lo, hi int) {
		for example := lo; example < hi; example++ {
			var visits kernel.Row
			linksOf(t.Graph, t.Examples[example].Item).addRows(visits[:], traffic)
			for column, source := range panel {
				w.visits[source.fold].Row(example)[source.class] = visits[column]
			}
		}
	})
}

// addVisits adds to sum the visits that an example gets from the walks of some folds.
func (w *walks) addVisits(sum []float32, example int, from foldSet) {
	for fold, visits := range w.visits {
		if from.has(fold) {
			addScaled(sum, 1, visits.Row(example))
		}
	}
}

// visitsToVotes turns an item's visits by class into shares, which fade out where hardly any walk arrives.
func visitsToVotes(visits []float32) {
	total := float32(abstention)
	for _, count := range visits {
		total += count
	}
	scale(visits, 1/total)
}

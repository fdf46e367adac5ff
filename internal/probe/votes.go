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
	// A walk has walkSteps steps. Where items × classes exceeds largeOutflow it has
	// fewerSteps, which saves two fifths of the time and loses a few tenths of a point at most.
	walkSteps, fewerSteps = 6, 4
	largeOutflow          = 1 << 24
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
//	Σ_{j=1..m} (Pᵀ)ʲ Y  =  W · outflow,     outflow = Σ_{j<m} Pʲ D⁻¹Y.
//
// A row of the outflow is what leaves an item along each unit of link weight, so any
// item, known or new, gets its visits from its links alone.
type walks struct {
	outflow dense.Matrix                // items × classes, from all folds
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
	w := &walks{outflow: dense.New(items, t.Classes)}
	for fold := range w.visits {
		w.visits[fold] = dense.New(len(t.Examples), t.Classes)
	}
	steps := walkSteps
	if len(w.outflow.Data) > largeOutflow {
		steps = fewerSteps
		defer runtime.GC() // so that tuning reuses the panels' memory, and does not add to it
	}
	spread := t.Graph.Spreader(steps)
	outflow := dense.New(items, kernel.Lanes)
	done := 0
	for panel := range slices.Chunk(sources, kernel.Lanes) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		t.startWalks(outflow, panel)
		spread(outflow)
		t.collect(w, outflow, panel)
		done += len(panel)
		t.report("smoothing", done, len(sources))
	}
	return w, nil
}

// startWalks sets a panel's outflow to D⁻¹Y.
func (t *Trainer) startWalks(outflow dense.Matrix, panel []source) {
	clear(outflow.Data)
	for column, source := range panel {
		for _, item := range source.items {
			if degree := linksOf(t.Graph, item).degree(); degree > 0 {
				outflow.Row(item)[column] += float32(1 / degree)
			}
		}
	}
}

// collect adds a panel's outflow to that of its classes, and records the examples' visits from its folds.
func (t *Trainer) collect(w *walks, outflow dense.Matrix, panel []source) {
	parallel.For(outflow.Rows, 4096, func(lo, hi int) {
		for item := lo; item < hi; item++ {
			total, part := w.outflow.Row(item), outflow.Row(item)
			for column := range panel {
				total[panel[column].class] += part[column]
			}
		}
	})
	parallel.For(len(t.Examples), 256, func(lo, hi int) {
		for example := lo; example < hi; example++ {
			var visits kernel.Row
			linksOf(t.Graph, t.Examples[example].Item).addRows(visits[:], outflow)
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

// visitsToVotes turns an item's visits by class into fractions, which fade out where hardly any walk arrives.
func visitsToVotes(visits []float32) {
	total := float32(abstention)
	for _, count := range visits {
		total += count
	}
	scale(visits, 1/total)
}

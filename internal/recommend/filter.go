package recommend

import (
	"context"
	"math"
	"runtime"
	"sync"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// A Filter scores a basket x by out ⊙ (M + Φ·diag(gains)·ΦᵀD)(in ⊙ x), for a walk M with eigenfunctions Φ. For pairs
// M² takes the place of the second term. It is safe for concurrent use, and its memory does not grow with its callers.
type Filter struct {
	*space
	in, out  []float32
	basis    dense.Matrix
	gains    []float32 // nil if there is no basis
	halfLife float64
	paired   bool // whether the groups are the items themselves
	hasty    bool // whether Rank scores only the items with the highest bounds, and so may miss some
	screen   func() screen
}

// newFilter returns one without its scales, which the caller adds before any use.
func newFilter(s *space) *Filter {
	f := &Filter{space: s}
	f.screen = sync.OnceValue(func() screen {
		if s.history.Items <= mostUnscreened {
			return newScreen(f, len(f.gains))
		}
		return newScreen(f, min(headColumns, len(f.gains)))
	})
	return f
}

// A Basket is what the filter scores.
type Basket struct {
	Items   []int32   // ascending; they are never listed
	weights []float32 // nil means all 1
	self    []int32   // the item whose partners these are, if any
}

func (b Basket) weight(i int) float32 {
	if b.weights == nil {
		return 1
	}
	return b.weights[i]
}

// Has reports whether an item is never listed for the basket.
func (b Basket) Has(item int32) bool { return contains(b.Items, item) || contains(b.self, item) }

// Basket returns that of a group of the history.
func (f *Filter) Basket(group int) Basket {
	b := Basket{Items: f.history.Of(group)}
	if f.paired {
		b.self = []int32{int32(group)}
	}
	if f.halfLife > 0 && f.history.time != nil {
		const mostHalvings = 20 // which keeps products clear of the slow subnormal numbers
		for _, age := range f.history.ages(group) {
			b.weights = append(b.weights, float32(math.Exp2(-min(mostHalvings, float64(age)/f.halfLife))))
		}
	}
	return b
}

// A workspace is one goroutine's scratch memory.
type workspace struct {
	stepper      *graph.Stepper
	values       []float32    // a row for each item, and a column for each basket
	tails, added dense.Matrix // for a block of items
	fronts       [2]front
}

// newWorkspaces returns a free list with a workspace for each thread. Further callers wait.
func newWorkspaces() chan *workspace {
	free := make(chan *workspace, runtime.GOMAXPROCS(0))
	for range cap(free) {
		free <- &workspace{}
	}
	return free
}

// Progress is told the work done and the whole. It may be nil, and is called from one goroutine at a time.
type Progress = func(done, total int64)

// inBatches cuts n into ranges, and calls do for each in parallel, until ctx ends.
func (s *space) inBatches(
	ctx context.Context, n, size int, progress Progress, do func(w *workspace, lo, hi int),
) error {
	var reporting sync.Mutex
	var done int64
	parallel.For(n, size, func(lo, hi int) {
		w := <-s.workspaces
		defer func() { s.workspaces <- w }()
		if ctx.Err() != nil {
			return
		}
		if w.stepper == nil && s.walk != nil {
			w.stepper = s.walk.NewStepper()
		}
		do(w, lo, hi)
		if progress != nil {
			reporting.Lock()
			defer reporting.Unlock()
			done += int64(hi - lo)
			progress(done, int64(n))
		}
	})
	return ctx.Err()
}

// spread returns the walk's terms for up to 16 baskets, in the walk's order.
func (f *Filter) spread(w *workspace, baskets []Basket) kernel.Panel {
	switch {
	case f.paired:
		return f.spreadBySteps(w.stepper, baskets, 2)
	case f.crowded:
		return f.spreadBySteps(w.stepper, baskets, 1)
	}
	// A basket reaches few groups, so the first half of the step visits only those.
	rows, groups := f.walk.GroupRows(), w.stepper.Groups()
	clear(groups.Data)
	for lane, basket := range baskets {
		for i, item := range basket.Items {
			value := basket.weight(i) * f.in[item]
			for _, group := range f.holders.Of(int(item)) {
				groups.Data[int(rows[group])*kernel.Lanes+lane] += value * f.shares[group]
			}
		}
	}
	w.stepper.StepFromGroups()
	return w.stepper.Panel()
}

// spreadBySteps returns My + M²y + …, for y = in ⊙ x.
func (f *Filter) spreadBySteps(s *graph.Stepper, baskets []Basket, steps int) kernel.Panel {
	rows := f.walk.Rows()
	clear(s.Panel().Data)
	for range steps {
		for lane, basket := range baskets {
			for i, item := range basket.Items {
				s.Panel().Row(int(rows[item]))[lane] += basket.weight(i) * f.in[item]
			}
		}
		s.Step()
	}
	return s.Panel()
}

// coordinates returns ΦᵀD(in ⊙ x).
func (f *Filter) coordinates(basket Basket) []float32 {
	sums := make([]float32, len(f.gains))
	if f.gains == nil {
		return sums
	}
	for i, item := range basket.Items {
		factor := basket.weight(i) * f.in[item] * float32(f.degree[item])
		kernel.AddScaled32(sums, factor, f.basis.Row(int(item)))
	}
	return sums
}

// Popular returns the count items that most groups hold, each with its share of the groups.
func (f *Filter) Popular(count int, allowed []bool) []Scored {
	best := NewBest(count)
	for item, held := range f.counts {
		if allowed == nil || allowed[item] {
			best.Offer(Scored{int32(item), float32(held / float64(f.history.Groups()))})
		}
	}
	return best.Sorted()
}

// Scores returns the score of each of some items, for each basket.
func (f *Filter) Scores(
	ctx context.Context, baskets []Basket, items [][]int32, progress Progress,
) ([][]float32, error) {
	if f.walk == nil {
		return f.scoresByPaths(ctx, baskets, items, progress)
	}
	scores := make([][]float32, len(baskets))
	return scores, f.inBatches(ctx, len(baskets), kernel.Lanes, progress, func(w *workspace, lo, hi int) {
		panel := f.spread(w, baskets[lo:hi])
		for i := lo; i < hi; i++ {
			coordinates := f.coordinates(baskets[i])
			scores[i] = make([]float32, len(items[i]))
			for at, item := range items[i] {
				value := panel.Row(int(f.walk.Rows()[item]))[i-lo]
				for j, gain := range f.gains {
					value += gain * coordinates[j] * f.basis.At(int(item), j)
				}
				scores[i][at] = value * f.out[item]
			}
		}
	})
}

// Because returns, for each listed item, up to count of the basket's items that add most to its score, with what
// they add. The filter is symmetric but for its scales, so one basket of the listed item gives all its terms.
func (f *Filter) Because(ctx context.Context, basket Basket, list []Scored, count int) ([][]Scored, error) {
	alone, own := make([]Basket, len(list)), make([][]int32, len(list))
	for i, listed := range list {
		alone[i].Items, own[i] = []int32{listed.Item}, basket.Items
	}
	backward, err := f.Scores(ctx, alone, own, nil)
	if err != nil {
		return nil, err
	}
	asymmetry := func(item int32) float32 { return f.in[item] * float32(f.degree[item]) / f.out[item] }
	reasons := make([][]Scored, len(list))
	for i, listed := range list {
		best := NewBest(count)
		for at, item := range basket.Items {
			term := backward[i][at] * basket.weight(at) * asymmetry(item) / asymmetry(listed.Item)
			if term > 0 && listed.Score > 0 {
				best.Offer(Scored{item, term})
			}
		}
		reasons[i] = best.Sorted()
	}
	return reasons, nil
}

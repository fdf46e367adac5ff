package multilevel

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/subspace"
)

// start solves a coarse level, whose gaps are wide, by Chebyshev filters.
func (s *solver) start(l *level) error {
	operator := newWalk(l)
	found, err := subspace.Solve(s.ctx, operator, subspace.Options{Wanted: s.width, Tolerance: 3e-4, Seed: s.Seed})
	if err != nil {
		return err
	}
	s.block = dense.New(l.size, s.width)
	for x, inverse := range operator.inverseRoot {
		for j, value := range found.Vectors.Row(x) {
			s.block.Set(x, j, value*inverse)
		}
	}
	s.values = found.Values
	for j, value := range found.Values {
		s.values[j] = (1 - value) * operator.rate
	}
	return nil
}

// A walk is I − D^-½ L D^-½/rate on one level, with −1 for the eigenvalue of the constant.
// It serves as its own one worker.
type walk struct {
	*level
	rate                     float64 // at least half of the largest eigenvalue
	root, inverseRoot        []float32
	scale                    []float32 // 1/(rate·mass)
	current, previous, image kernel.Panel
}

func newWalk(l *level) *walk {
	w := &walk{level: l}
	for x, mass := range l.mass[:l.size] {
		w.rate = max(w.rate, l.absoluteDegree(x)/float64(mass))
		w.root = append(w.root, float32(math.Sqrt(float64(mass))))
		w.inverseRoot = append(w.inverseRoot, 1/w.root[x])
	}
	for _, mass := range l.mass[:l.size] {
		w.scale = append(w.scale, float32(1/(w.rate*float64(mass))))
	}
	return w
}

func (w *walk) Size() int                { return w.size }
func (w *walk) Bounds() (lo, hi float64) { return -1, 1 }
func (w *walk) SideBySide() bool         { return false }

func (w *walk) NewWorker(lanes int) subspace.Worker {
	w.current, w.previous, w.image = w.newPanel(lanes), w.newPanel(lanes), w.newPanel(lanes)
	return w
}

func (w *walk) Apply(x kernel.Panel) kernel.Panel {
	w.rescale(w.current, x, w.inverseRoot)
	w.advance(subspace.Step{Gain: 1})
	w.rescale(w.current, w.current, w.root)
	return w.current
}

func (w *walk) Filter(x kernel.Panel, steps []subspace.Step) {
	w.rescale(w.current, x, w.inverseRoot)
	for _, step := range steps {
		w.advance(step)
	}
	w.rescale(x, w.current, w.root)
}

// advance takes one step of a recurrence, on functions.
func (w *walk) advance(s subspace.Step) {
	w.product(w.image, w.current, 1, kernel.Row{})
	w.rescale(w.image, w.image, w.scale)
	var means kernel.Row
	for lane, mean := range dense.Gram(dense.Wrap(w.size, 1, w.mass), dense.OfPanel(w.current, w.size)).Data {
		means[lane] = float32(mean)
	}
	w.combine(w.image, kernel.Panel{Data: means[:]}, kernel.Fill(-2), kernel.Fill(1))
	factors := &[3]kernel.Row{kernel.Fill(s.Gain), kernel.Fill(s.Gain + s.Own), kernel.Fill(s.Old)}
	subspace.Combine(w.previous, w.image, w.current, w.size, factors)
	w.current, w.previous = w.previous, w.current
}

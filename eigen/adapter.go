package eigen

import (
	"context"
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/lanczos"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/subspace"
)

// normalized is the caller's operator divided by its norm. It also serves as the solver's one worker.
type normalized struct {
	Operator
	norm, lo, hi             float64
	current, previous, image dense.Matrix
}

// normalize finds the ends of the spectrum by a short Lanczos run. Ritz values lie
// inside the spectrum, so the interval is widened by a margin.
func normalize(ctx context.Context, operator Operator, seed uint64) (*normalized, error) {
	const steps, margin = 40, 0.01
	n := operator.Size()
	in, out := make([]float32, n), make([]float32, n)
	product := func(dst, src []float64) {
		for i, value := range src {
			in[i] = float32(value)
		}
		operator.Apply(out, in, 1)
		for i, value := range out {
			dst[i] = float64(value)
		}
	}
	key := random.NewKey(seed, "spectrum")
	ritz, err := lanczos.RitzValues(ctx, lanczos.Operator{Size: n, Apply: product}, steps, key)
	if err != nil {
		return nil, err
	}
	lo, hi := ritz[len(ritz)-1], ritz[0]
	norm := max(-lo, hi)
	if math.IsNaN(norm) || math.IsInf(norm, 0) {
		return nil, subspace.ErrNotFinite
	}
	if norm == 0 {
		norm = 1
	}
	widening := max(margin*(hi-lo)/norm, 1e-6)
	return &normalized{
		Operator: operator,
		norm:     norm,
		lo:       lo/norm - widening,
		hi:       hi/norm + widening,
	}, nil
}

func (a *normalized) Bounds() (lo, hi float64) { return a.lo, a.hi }
func (a *normalized) SideBySide() bool         { return false }

func (a *normalized) NewWorker(lanes int) subspace.Worker {
	a.current, a.previous, a.image = dense.New(a.Size(), lanes), dense.New(a.Size(), lanes), dense.New(a.Size(), lanes)
	return a
}

func (a *normalized) Apply(x kernel.Panel) kernel.Panel {
	a.current.CopyFrom(dense.OfPanel(x, a.Size()))
	a.step(subspace.Step{Gain: 1})
	return dense.Panel(a.current, 0)
}

func (a *normalized) Filter(x kernel.Panel, steps []subspace.Step) {
	a.current.CopyFrom(dense.OfPanel(x, a.Size()))
	for _, s := range steps {
		a.step(s)
	}
	dense.OfPanel(x, a.Size()).CopyFrom(a.current)
}

func (a *normalized) step(s subspace.Step) {
	a.Operator.Apply(a.image.Data, a.current.Data, a.current.Cols)
	factors := [3]kernel.Row{kernel.Fill(s.Gain / a.norm), kernel.Fill(s.Own), kernel.Fill(s.Old)}
	subspace.Combine(dense.Panel(a.previous, 0), dense.Panel(a.image, 0), dense.Panel(a.current, 0), a.Size(), &factors)
	a.current, a.previous = a.previous, a.current
}

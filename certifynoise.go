package eigenpair

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"

	"github.com/eigenpair/eigenpair/eigen"
	"github.com/eigenpair/eigenpair/internal/random"
)

// SecondDraw has a certificate's figures for other views of the same rows, drawn
// independently and embedded anew. A certificate is exact for its own sample of views. How
// far the figures move shows the sampling error, but not the bias of thinning, which both share.
type SecondDraw struct {
	Seed         uint64  `json:"seed"` // with which Embed gives that draw
	Gap          Figure  `json:"gap"`
	DensityRatio float64 `json:"density_ratio"`
	// EigenvalueShift is the most that any of the K eigenvalues differs between the draws.
	EigenvalueShift float64 `json:"eigenvalue_shift"`
	// The rest needs a label for every row.
	Alpha      Figure `json:"alpha"`
	Leakage    Figure `json:"leakage"`
	PlainBound Figure `json:"plain_bound"`
	PlainError Figure `json:"plain_error"`
	Bound      Figure `json:"bound"`
	Error      Figure `json:"error"`
}

// certify adds the remedies that other models lack, and a second draw of the views.
func (k noiseKind) certify(ctx context.Context, m *Model, list []Label, options CertifyOptions) (*Certificate, error) {
	const heavyThinning = 0.1 // the thinned mass from which α can be two points too low
	c, err := certifyGraph(ctx, m, list, options)
	if err != nil {
		return nil, err
	}
	c.Noise = m.info.Noise.clone()
	switch {
	case c.Diagnosis == nil || *c.Diagnosis == Fine:
	case hardlyOverlaps(m.info):
		c.Advice += " But first raise `Noise`: the views of different rows hardly overlap, which leaves no gap."
	case *c.Diagnosis == Leaky:
		c.Advice += " Less `Noise` makes fewer pairs cross."
	}
	if c.Noise.ThinnedMass > heavyThinning {
		c.notes().Addf("%.0f%% of a posterior is thinned, which lowers alpha and the gap and gives false eigenvalues "+
			"up to about %.2g; both draws share this bias, so their agreement does not show it",
			100*c.Noise.ThinnedMass, thinningFloor(m.info))
	}
	c.span = nil
	if m.info.Pairs > 1<<22 {
		runtime.GC() // the second graph can have the memory of the first one's span
	}
	c.SecondDraw, err = k.drawAgain(ctx, c, options)
	if _, stalled := errors.AsType[*eigen.ConvergenceError](err); stalled {
		c.notes().Addf("there is no second draw to compare with: %v", err)
		err = nil
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	return c.Certificate, nil
}

// drawAgain embeds and certifies other views of the rows of a first certificate.
func (k noiseKind) drawAgain(ctx context.Context, first *certifier, options CertifyOptions) (*SecondDraw, error) {
	m := first.model
	// 32 bits pass through any reader of JSON.
	seed := uint64(uint32(random.NewKey(m.info.Seed, "second draw").At(options.Seed)))
	other, err := k.draw(ctx, m, m.info.Noise.Sigma, seed, options.Progress)
	if err != nil {
		return nil, err
	}
	if err := other.solve(ctx, options.Progress); err != nil {
		return nil, err
	}
	second := newCertifier(other)
	second.side = other.groups
	second.known = first.known
	if err := second.measureSpan(ctx, options); err != nil {
		return nil, err
	}
	if first.Evidence == AllLabels {
		second.prove()
	}
	shift := 0.0
	for j, value := range other.info.Eigenvalues {
		shift = max(shift, math.Abs(value-m.info.Eigenvalues[j]))
	}
	return &SecondDraw{
		Seed:            seed,
		Gap:             second.Gap,
		DensityRatio:    other.info.Noise.DensityRatio,
		EigenvalueShift: shift,
		Alpha:           second.Alpha,
		Leakage:         second.Leakage,
		PlainBound:      second.PlainBound,
		PlainError:      second.PlainError,
		Bound:           second.Bound,
		Error:           second.Error,
	}, nil
}

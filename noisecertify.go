package eigenpair

import (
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

// heavyThinning is the thinned mass from which α can be two points too low.
const heavyThinning = 0.1

// drawAgain completes the certificate of a model of noise. Known may be nil.
func (c *certifier) drawAgain(ctx context.Context, known *labelling, options CertifyOptions) error {
	c.Noise, c.span = c.info.Noise.clone(), nil
	c.adviseOnNoise()
	if c.Noise.ThinnedMass > heavyThinning {
		c.note("%.0f%% of a posterior is thinned, which lowers alpha and the gap and gives false eigenvalues up to about %.2g; both draws share this bias, so their agreement does not show it",
			100*c.Noise.ThinnedMass, c.floor())
	}
	if c.info.Pairs > 1<<22 {
		runtime.GC() // the second graph can have the memory of the first one's span
	}
	// 32 bits pass through any reader of JSON.
	seed := uint64(uint32(random.NewKey(c.info.Seed, "second draw").At(options.Seed)))
	other, err := c.drawn(ctx, c.Noise.Sigma, seed, options.Progress)
	if err != nil {
		return err
	}
	err = other.solve(ctx, options.Progress)
	if _, stalled := errors.AsType[*eigen.ConvergenceError](err); stalled {
		c.note("there is no second draw to compare with: %v", err)
		return nil
	} else if err != nil {
		return err
	}
	second := &certifier{Model: other, Certificate: blankCertificate(), side: other.groups}
	if err := second.measureSpan(ctx, options); err != nil {
		return err
	}
	if c.Evidence == AllLabels {
		second.prove(known)
	}
	c.SecondDraw = &SecondDraw{
		Seed: seed, Gap: second.Gap, DensityRatio: other.info.Noise.DensityRatio, Alpha: second.Alpha, Leakage: second.Leakage,
		PlainBound: second.PlainBound, PlainError: second.PlainError, Bound: second.Bound, Error: second.Error,
	}
	for j, value := range other.info.Eigenvalues {
		c.SecondDraw.EigenvalueShift = max(c.SecondDraw.EigenvalueShift, math.Abs(value-c.info.Eigenvalues[j]))
	}
	return ctx.Err()
}

// adviseOnNoise adds the remedy that other models lack.
func (c *certifier) adviseOnNoise() {
	switch {
	case c.Diagnosis == nil || *c.Diagnosis == Fine:
	case c.info.K > 1 && c.hardlyOverlaps():
		c.Advice += " But first raise --noise: the views of different rows hardly overlap, which leaves no gap."
	case *c.Diagnosis == Leaky:
		c.Advice += " Less --noise makes fewer pairs cross."
	}
}

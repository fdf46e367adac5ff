package train

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair/internal/nn"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/ranks/rankstest"
)

// wantNear compares two lists relative to the length of the second.
func wantNear(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	var difference, length float64
	for i, value := range want {
		difference = math.Hypot(difference, float64(got[i]-value))
		length = math.Hypot(length, float64(value))
	}
	if !(difference < tolerance*length) {
		t.Errorf("%s: off by %g of %g", what, difference, length)
	}
}

func TestRanksFindTheLossAndGradientsOfOneProcess(t *testing.T) {
	plain := smallSpec
	plain.BatchNorm = false
	images := nn.Spec{Kind: nn.ConvNet, Height: 4, Width: 4, Channels: 3, Outputs: 6}
	recipe := Recipe{Optimizer: SGD, Rate: 0.1, Batch: 7, Clip: 3}
	samples := []int{5, 1, 8, 2, 9, 0, 4}
	for _, spec := range []nn.Spec{smallSpec, plain, images} {
		step := func(w *ranks.World) (figures, gradients []float32) {
			l := newLearner(w, newNetwork(t, spec), smallSource, recipe)
			for step := range 2 { // the second finds what the first has left
				figures = append(figures, float32(l.evaluate(step, samples)))
				l.descend(2)
			}
			rank, agreement := l.diagnose()
			return append(figures, float32(rank), float32(agreement)), l.pass.Gradients
		}
		wantFigures, want := step(nil)
		for size := 1; size <= 4; size++ {
			err := rankstest.Run(t, size, func(w *ranks.World) error {
				figures, got := step(w)
				wantNear(t, "losses and diagnosis", figures, wantFigures, 1e-5)
				wantNear(t, "gradients", got, want, 2e-5)
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		}
	}
}

func TestRanksStopTogetherAndResume(t *testing.T) {
	o := smallOptions(t)
	fitOn := func(o Options, interrupted int) (file []byte, err error) {
		err = rankstest.Run(t, 3, func(w *ranks.World) error {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			o := o
			o.World = w
			o.OnStep = func(p Progress) {
				if p.Step == 5 && w.Rank() == interrupted {
					cancel()
				}
			}
			own, _, err := fit(ctx, t, smallSource, o)
			all := ranks.AllGather(w, own)
			if !slices.Equal(all, slices.Repeat(own, 3)) {
				t.Error("the ranks' networks differ")
			} else if w.Leads() {
				file = own
			}
			return err
		})
		return file, err
	}
	want, _ := fitOn(o, -1)
	if _, err := fitOn(o, 2); !errors.Is(err, context.Canceled) || savedStep(t, o) != 5 {
		t.Fatalf("got the error %v, and a checkpoint of step %d", err, savedStep(t, o))
	}
	o.Resume = true
	if got, err := fitOn(o, -1); err != nil || len(got) == 0 || !slices.Equal(got, want) {
		t.Errorf("a resumed run gives other bytes; the error is %v", err)
	}
}

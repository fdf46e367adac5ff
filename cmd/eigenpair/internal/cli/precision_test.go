package cli

import (
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/ranks/rankstest"
)

func TestRanksOnUnlikeProcessorsAgreeOnAPrecision(t *testing.T) {
	for _, prefers := range [][]bool{{true, true, true}, {true, false, true}, {false, true, true}} {
		want := eigenpair.BFloat16
		if slices.Contains(prefers, false) {
			want = eigenpair.Float32
		}
		_ = rankstest.Run(t, len(prefers), func(w *ranks.World) error {
			if got := commonPrecision(w, prefers[w.Rank()]); got != want {
				t.Errorf("with the preferences %v, rank %d takes %q", prefers, w.Rank(), got)
			}
			return nil
		})
	}
}

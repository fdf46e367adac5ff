package cli

import (
	"math"
	"testing"

	"github.com/eigenpair/eigenpair"
)

func TestAnUnknownIntervalIsNotClaimed(t *testing.T) {
	none := eigenpair.Figure(math.NaN())
	result := &eigenpair.ProbeResult{On: eigenpair.SideItems, Accuracy: 0.99, Interval: [2]eigenpair.Figure{none, none}}
	const want = "of items like the labelled ones; no interval is claimed for the rest"
	got := describeInterval(result)
	if got != want {
		t.Errorf("got %q", got)
	}
}

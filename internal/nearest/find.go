package nearest

import (
	"context"
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/random"
)

const (
	maxExactRows = 100_000
	minRecall    = 0.95
	// maxScanned is the fraction of all pairs beyond which an exact search is about as fast.
	maxScanned = 0.4
)

// Find is Exact for up to 100,000 rows or 6 columns. Beyond that it searches approximately, and
// returns the recall: the fraction of true neighbours found, on a sample of rows that played
// no part in tuning. If that would be under 0.95, or little time would be saved, it is
// exact after all. The recall of an exact search is NaN.
func Find(
	ctx context.Context, rows dense.Matrix, count int, seed uint64, progress Progress,
) (found Neighbors, recall float64, err error) {
	if rows.Rows > maxExactRows && rows.Cols > surelyTreeCols && count > 0 && count < rows.Rows {
		found, recall, err = approximate(ctx, rows, count, seed, progress)
		if err != nil || recall >= minRecall {
			return found, recall, err
		}
	}
	found, err = Exact(ctx, rows, count, progress)
	return found, math.NaN(), err
}

// approximate searches a partition with a tuned reach, for 0 < count < rows.Rows.
// If that is not worth doing it finds nothing, with a recall of 0.
func approximate(
	ctx context.Context, rows dense.Matrix, count int, seed uint64, progress Progress,
) (found Neighbors, recall float64, err error) {
	stream := random.NewKey(seed, "nearest rows").Stream()
	tuning, testing, err := drawSamples(ctx, rows, count, stream)
	if err != nil {
		return Neighbors{}, 0, err
	}
	p, err := newPartition(ctx, rows, count, stream)
	if err != nil {
		return Neighbors{}, 0, err
	}
	reach, scanned := p.tune(tuning)
	if scanned > maxScanned {
		return Neighbors{}, 0, nil
	}
	found, err = p.search(ctx, count, reach, progress)
	if err != nil {
		return Neighbors{}, 0, err
	}
	return found, testing.recall(found), nil
}

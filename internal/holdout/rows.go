package holdout

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/nearest"
	"github.com/eigenpair/eigenpair/internal/random"
)

// NearRows is what a sample of a table's distinct rows shows of its scales. Each level of noise has
// pairs of its own, so levels are compared on these.
type NearRows struct {
	Pairs   [][2]int32 // of a row and one of its nearest
	spacing float64    // the median distance to the nearest row
	radius  float64    // the median distance to a random row, over √2
}

// FindNearRows finds the 5 nearest of up to 2,000 points. There are at least 3 points.
func FindNearRows(ctx context.Context, points dense.Matrix, seed uint64,
	progress func(done, total int64)) (near NearRows, err error) {
	const neighbors, mostRows = 5, 2000
	sample := make([]int32, min(points.Rows, mostRows))
	for i, x := range random.NewKey(seed, "near rows").Stream().Perm(points.Rows)[:len(sample)] {
		sample[i] = int32(x)
	}
	withSelf := 1 + min(neighbors, (points.Rows-1)/2)
	found, err := nearest.NewIndex(points).QueryAll(ctx, points.SelectRows(sample), withSelf, progress)
	if err != nil {
		return near, err
	}
	var spacings, distances []float64
	for i, x := range sample {
		others := found.Index[i*found.Count:][1:found.Count]
		for _, other := range others {
			near.Pairs = append(near.Pairs, [2]int32{x, other})
		}
		spacings = append(spacings, distance(points, x, others[0]))
		distances = append(distances, distance(points, x, sample[(i+1)%len(sample)]))
	}
	near.spacing = median(spacings)
	near.radius = median(distances) / math.Sqrt2
	return near, nil
}

func distance(points dense.Matrix, a, b int32) (length float64) {
	for j, value := range points.Row(int(a)) {
		length = math.Hypot(length, float64(value)-float64(points.At(int(b), j)))
	}
	return length
}

// median sorts the values.
func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// NoiseLevels returns six levels in equal ratios, to two digits. At the first, the views of nearest
// rows begin to overlap. At the last, those of any two rows do.
func (near NearRows) NoiseLevels() []float64 {
	const count = 6
	most := 0.4 * near.radius
	least := max(most/32, min(near.spacing, most)/4)
	levels := make([]float64, count)
	for i := range levels {
		sigma := least * math.Pow(most/least, float64(i)/(count-1))
		levels[i], _ = strconv.ParseFloat(strconv.FormatFloat(sigma, 'g', 2, 64), 64) // any formatted number parses
	}
	return levels
}

package nn

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// runningDecay is the weight of a batch in the running statistics, relative to the next one's.
const runningDecay = 0.9

// learning is what a node needs only in training.
type learning struct {
	batch     *batch
	gradients parameters // the gradients of the layer's parameters
	key       random.Key // of this step's dropout

	// gradient is laid out as data. Readers add up in it the gradient of the finished value.
	// The last of them then calls gate, which leaves that of the affine map's result.
	gradient      []float32
	first, last   *node            // of the readers, in the backward pass
	unnormalizing []kernel.Factors // from there to the gradient of data

	totals   []kernel.Totals // for each chunk, of kernel.Moments and then of kernel.Gate
	sums     []float64       // of those over the batch: two for each channel
	variance []float64       // of the batch
}

func (n *node) totalsOf(chunk int) []kernel.Totals {
	return n.totals[chunk*len(n.factors):][:len(n.factors)]
}

// sumOverBatch sets sums from the totals of all chunks of some samples, in their order. Each
// statistic of batch normalisation, forward or backward, passes through here. The totals of
// moments are about a chunk's first row, and their sums about 0.
func (n *node) sumOverBatch(samples, chunk int, moments bool) {
	clear(n.sums)
	for lo := 0; lo < samples; lo += chunk {
		block, totals := n.block(n.data, lo, min(samples, lo+chunk)), n.totalsOf(lo/chunk)
		for c := range n.Channels {
			t, lane := &totals[c/kernel.Lanes], c%kernel.Lanes
			plain, weighted := float64(t.Plain[lane]), float64(t.Weighted[lane])
			if moments {
				origin, count := float64(block.Data[c]), float64(block.Rows)
				plain, weighted = plain+count*origin, weighted+origin*(2*plain+count*origin)
			}
			n.sums[2*c] += plain
			n.sums[2*c+1] += weighted
		}
	}
	if n.Norm {
		ranks.Sum(n.batch.world, n.sums)
	}
}

// normalize sets the affine map once all of data is known.
func (n *node) normalize(samples int) {
	if n.Norm {
		n.sumOverBatch(samples, n.chunk, true)
	}
	count := float64(n.batch.size * n.pixels())
	for c := range n.Bias {
		mean := n.sums[2*c] / count
		n.variance[c] = max(0, n.sums[2*c+1]/count-mean*mean)
		n.setChannel(c, mean, n.variance[c])
	}
}

// gate takes one chunk of the gradient back through dropout and ReLU, while it is in the cache.
func (n *node) gate(chunk, lo, hi int) {
	gradient := n.block(n.gradient, lo, hi)
	n.drop(gradient, lo)
	kernel.Gate(gradient, n.block(n.data, lo, hi), n.factors, n.floor, n.totalsOf(chunk))
}

// unnormalize finds the gradients of gain and bias once all of gradient is gated. With g that
// gradient, x̂ = (data − mean)/σ and means taken over the batch, the gradient of data is
//
//	gain/σ · (g − mean(g) − x̂·mean(g·x̂))
func (n *node) unnormalize(samples, chunk int) {
	n.sumOverBatch(samples, chunk, false)
	count := float64(n.batch.size * n.pixels())
	for c := range n.Channels {
		f, lane := &n.unnormalizing[c/kernel.Lanes], c%kernel.Lanes
		f.Gain[lane] = 1
		n.gradients.bias[c] = float32(n.sums[2*c])
		if n.Norm {
			sigma := math.Sqrt(n.variance[c] + Epsilon)
			scale, alongData := float64(n.Gain[c])/sigma, n.sums[2*c+1]/sigma
			n.gradients.gain[c] = float32(alongData)
			f.Gain[lane] = float32(scale)
			f.Shift[lane] = float32(-scale * n.sums[2*c] / count)
			f.Center[lane] = n.factors[c/kernel.Lanes].Center[lane]
			f.Scale[lane] = float32(-scale * alongData / count / sigma)
		}
	}
	if n.Norm && !n.batch.world.Leads() { // these are already sums over the ranks
		clear(n.gradients.gain)
		clear(n.gradients.bias)
	}
}

// stageGradient writes the gradient of a chunk's data as the convolution's tables expect it.
func (n *node) stageGradient(staged []float32, lo, hi int) {
	out := n.spaced(staged, hi-lo, n.conv.out.pixel)
	kernel.Blend(out, n.block(n.gradient, lo, hi), n.block(n.data, lo, hi), n.unnormalizing)
}

// updateRunningStatistics moves the running statistics towards the batch's, its variance made unbiased.
func (n *node) updateRunningStatistics(pace float32) {
	count := float64(n.batch.size * n.pixels())
	for c := range n.Mean {
		n.Mean[c] += pace * (n.factors[c/kernel.Lanes].Center[c%kernel.Lanes] - n.Mean[c])
		n.Variance[c] += pace * (float32(n.variance[c]*count/(count-1)) - n.Variance[c])
	}
}

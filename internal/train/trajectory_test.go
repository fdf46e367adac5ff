package train

import (
	"math"
	"testing"

	"github.com/eigenpair/eigenpair/internal/nn"
	"github.com/eigenpair/eigenpair/internal/random"
)

// noise is uniform in [−1, 1).
func noise(key, i int) float64 { return float64(random.Key(key).At(uint64(i))>>40)/(1<<23) - 1 }

// noisy is a source of so many samples, whose two views share most of their noise.
type noisy int

func (n noisy) Samples() int { return int(n) }

func (noisy) Views(_, step, sample int, first, second []float32) {
	for j := range first {
		i := sample*len(first) + j
		first[j] = float32(noise(1000+step, i) + noise(2000+step, i)/4)
		second[j] = float32(noise(1000+step, i) + noise(3000+step, i)/4)
	}
}

func newNetwork(t *testing.T, spec nn.Spec) *nn.Network {
	t.Helper()
	net, err := nn.New(spec, 1)
	if err != nil {
		t.Fatal(err)
	}
	return net
}

// The numbers come from testdata/trajectory.py: each step's loss, and then the outputs for one
// new sample, which use the running statistics.
func TestTrajectoryMatchesPyTorch(t *testing.T) {
	const pairs = 8
	for _, c := range []struct {
		spec            nn.Spec
		recipe          Recipe
		losses, outputs []float64
		tolerance       float64
	}{{
		nn.Spec{Kind: nn.MLP, Height: 1, Width: 1, Channels: 12, Hidden: []int{20}, Outputs: 6},
		Recipe{Optimizer: SGD, Rate: 0.2, Decay: 0.05, Warmup: 2.0 / 8},
		[]float64{-0.1830643, -0.3241452, -1.142864, -0.08839135, -0.2934706, -1.400859, -1.18603, -1.351384},
		[]float64{-0.6863987, -0.09170972, 0.3198899, 1.179332, -0.327303, -1.768709},
		1e-5,
	}, {
		nn.Spec{Kind: nn.ConvNet, Height: 10, Width: 9, Channels: 3, Outputs: 6},
		Recipe{Optimizer: AdamW, Rate: 1e-3, Decay: 5, Warmup: 2.0 / 6, Clip: 1},
		[]float64{-1.231303, -1.327128, -1.402942, -1.49742, -1.377377, -1.444205},
		[]float64{0.05409923, -0.6813176, -0.6438394, 0.3498137, 0.627128, -0.3378596},
		1e-4,
	}, {
		nn.Spec{Kind: nn.ResNet18, Height: 9, Width: 9, Channels: 3, Outputs: 6},
		Recipe{Optimizer: SGD, Rate: 0.002, Decay: 5e-4, Warmup: 1.0 / 2, Clip: 1},
		[]float64{-0.1326911, -0.6292873},
		[]float64{1.029542, -0.3890334, -0.08038974, 0.1837704, -0.3221265, 1.433059},
		1e-3, // PyTorch in float32 is 2e-4 from itself in float64 here, and 6e-2 a step later
	}} {
		t.Run(string(c.spec.Kind), func(t *testing.T) {
			net := newNetwork(t, c.spec)
			key := 0
			for _, l := range net.Layers(nn.Head) {
				if l.Op == nn.Convolution {
					root := math.Sqrt(float64(len(l.Weights) / l.Channels))
					for i := range l.Weights {
						l.Weights[i] = float32(noise(key, i) / root)
					}
					clear(l.Bias)
					key++
				}
			}
			compare := func(what string, i int, got, want float64) {
				if !(math.Abs(got-want) < c.tolerance*max(1, math.Abs(want))) {
					t.Errorf("%s %d is %.7g, and %.7g in PyTorch", what, i, got, want)
				}
			}
			o := Options{
				Recipe: c.recipe,
				OnStep: func(p Progress) { compare("loss", p.Step, p.Loss, c.losses[p.Step-1]) },
			}
			o.Epochs = len(c.losses)
			o.Batch = pairs
			if result, err := Fit(t.Context(), net, noisy(pairs), o); err != nil || result.Steps != len(c.losses) {
				t.Fatalf("%d steps, error %v", result.Steps, err)
			}
			sample := make([]float32, c.spec.Inputs())
			outputs := make([]float32, c.spec.Outputs)
			noisy(pairs).Views(0, len(c.losses), 0, sample, make([]float32, len(sample)))
			net.Encoder(nn.Head).Apply(outputs, sample)
			for i, got := range outputs {
				compare("output", i, float64(got), c.outputs[i])
			}
		})
	}
}

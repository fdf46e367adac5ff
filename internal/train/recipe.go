package train

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// Optimizer names a rule for updating parameters.
type Optimizer string

// The optimisers. Both decay every parameter, gains and biases too.
const (
	AdamW Optimizer = "adamw" // β = (0.9, 0.999), ε = 1e-8
	SGD   Optimizer = "sgd"   // with momentum 0.9
)

const (
	firstBeta   = 0.9
	secondBeta  = 0.999
	adamEpsilon = 1e-8
	momentum    = 0.9
	// taskParameters is one task's part of an update.
	taskParameters = 1 << 14
)

// A Recipe holds every setting of the loop that affects the result.
type Recipe struct {
	Optimizer Optimizer `json:"optimizer"`
	Rate      float64   `json:"learning_rate"` // at its peak
	Decay     float64   `json:"weight_decay"`
	Warmup    float64   `json:"warmup"` // as a fraction of all steps
	Epochs    int       `json:"epochs"`
	Batch     int       `json:"batch"` // in pairs, at least 2
	Clip      float64   `json:"clip"`  // the outputs' squared radius; 0 for none
	Seed      uint64    `json:"seed"`
	BFloat16  bool      `json:"bfloat16,omitempty"` // for products; slow unless kernel.HasBFloat16
}

// rate rises in a line to its peak, and then falls as a cosine that would reach 0 one step
// after the last. Steps count from 0.
func (r Recipe) rate(step, steps int) float64 {
	warm := int(math.Round(r.Warmup * float64(steps)))
	if step < warm {
		return r.Rate * float64(step+1) / float64(warm)
	}
	return r.Rate * (1 + math.Cos(math.Pi*float64(step-warm)/float64(steps-warm))) / 2
}

// An optimizer updates one slab of parameters from one of gradients.
type optimizer struct {
	Recipe
	parameters, gradients []float32
	moments               dense.Matrix // a row like the parameters for each running mean

	adam     kernel.Adam
	momentum kernel.Momentum
	squares  []kernel.Row // of the parameters, by task
	team     *parallel.Team
	task     func(worker, task int)
}

func newOptimizer(r Recipe, parameters, gradients []float32) *optimizer {
	moments := 1
	tasks := parallel.Chunks(len(parameters), taskParameters)
	if r.Optimizer == AdamW {
		moments = 2
	}
	o := &optimizer{
		Recipe: r, parameters: parameters, gradients: gradients, moments: dense.New(moments, len(parameters)),
		squares: make([]kernel.Row, tasks), team: parallel.NewTeam(tasks),
	}
	o.task = o.updateTask
	return o
}

// update takes one step, and returns the root mean square of the new parameters.
func (o *optimizer) update(step, steps int) float64 {
	rate := o.rate(step, steps)
	taken := float64(step + 1)
	firstCorrection := 1 - math.Pow(firstBeta, taken)
	secondCorrection := math.Sqrt(1 - math.Pow(secondBeta, taken))
	o.adam = kernel.Adam{
		Shrink:     float32(1 - rate*o.Decay),
		Rate:       float32(rate * secondCorrection / firstCorrection),
		FirstPace:  1 - firstBeta,
		SecondPace: 1 - secondBeta,
		Epsilon:    float32(adamEpsilon * secondCorrection),
		Trickle:    1e-30,
	}
	o.momentum = kernel.Momentum{Decay: float32(o.Decay), Rate: float32(rate), Carry: momentum}
	o.team.Each(len(o.squares), o.task)
	total := 0.0
	for i := range o.squares {
		for _, square := range &o.squares[i] {
			total += float64(square)
		}
	}
	return math.Sqrt(total / float64(len(o.parameters)))
}

func (o *optimizer) updateTask(_, task int) {
	lo := task * taskParameters
	parameters := o.parameters[lo:min(len(o.parameters), lo+taskParameters)]
	if o.Optimizer == AdamW {
		o.adam.Apply(parameters, o.gradients[lo:], o.moments.Row(0)[lo:], o.moments.Row(1)[lo:], &o.squares[task])
	} else {
		o.momentum.Apply(parameters, o.gradients[lo:], o.moments.Row(0)[lo:], &o.squares[task])
	}
}

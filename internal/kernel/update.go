package kernel

import (
	"math"
	"unsafe"
)

// Adam is one step of AdamW, its bias corrections included in Rate and Epsilon:
//
//	first  += FirstPace  · (gradient  + Trickle − first)
//	second += SecondPace · (gradient² + Trickle − second)
//	weight  = Shrink·weight − Rate · first/(√second + Epsilon)
//
// A tiny Trickle keeps the means of a zero gradient from sinking among the slow subnormals.
type Adam struct{ Shrink, Rate, FirstPace, SecondPace, Epsilon, Trickle float32 }

// Apply updates the weights, a multiple of Lanes, and sets squares to partial sums of their squares.
func (step *Adam) Apply(weights, gradients, first, second []float32, squares *Row) {
	n := len(weights)
	active.neural.adam(&weights[0], &gradients[:n][0], &first[:n][0], &second[:n][0], n/Lanes, step, squares)
}

func adamPlain(weights, gradients, first, second *float32, runs int, step *Adam, squares *Row) {
	n := runs * Lanes
	w := unsafe.Slice(weights, n)
	m, v := unsafe.Slice(first, n), unsafe.Slice(second, n)
	*squares = Row{}
	for i, gradient := range unsafe.Slice(gradients, n) {
		m[i] += step.FirstPace * (gradient + step.Trickle - m[i])
		v[i] += step.SecondPace * (gradient*gradient + step.Trickle - v[i])
		w[i] = step.Shrink*w[i] - step.Rate*(m[i]/(float32(math.Sqrt(float64(v[i])))+step.Epsilon))
		squares[i%Lanes] += w[i] * w[i]
	}
}

// Momentum is one step of gradient descent with momentum:
//
//	velocity = gradient + Decay·weight + Carry·velocity
//	weight  −= Rate·velocity
type Momentum struct{ Decay, Rate, Carry float32 }

// Apply updates the weights, a multiple of Lanes, and sets squares to partial sums of their squares.
func (step *Momentum) Apply(weights, gradients, velocity []float32, squares *Row) {
	n := len(weights)
	active.neural.momentum(&weights[0], &gradients[:n][0], &velocity[:n][0], n/Lanes, step, squares)
}

func momentumPlain(weights, gradients, velocity *float32, runs int, step *Momentum, squares *Row) {
	n := runs * Lanes
	w, v := unsafe.Slice(weights, n), unsafe.Slice(velocity, n)
	*squares = Row{}
	for i, gradient := range unsafe.Slice(gradients, n) {
		v[i] = gradient + step.Decay*w[i] + step.Carry*v[i]
		w[i] -= step.Rate * v[i]
		squares[i%Lanes] += w[i] * w[i]
	}
}

package subspace

import "github.com/eigenpair/eigenpair/internal/kernel"

// Operator is a symmetric matrix whose norm is about 1.
type Operator interface {
	// Size returns the number of rows: among ranks, of this one's.
	Size() int
	// Bounds returns an interval that holds the spectrum. If it is somewhat too
	// narrow, the solver loses time but not accuracy. A lo of 0 is for a Gram matrix, and is certain.
	Bounds() (lo, hi float64)
	// SideBySide reports whether several workers should run at once.
	SideBySide() bool
	// NewWorker returns a worker for panels of so many lanes.
	NewWorker(lanes int) Worker
}

// Weighted is an Operator whose eigenvectors will be divided, row by row, by the roots of some weights.
// The length of a residual says next to nothing about a row of tiny weight, so the solver checks those one by one.
type Weighted interface {
	// LightRows returns those rows, and their weights.
	LightRows() (rows []int, weights []float64)
}

// Worker applies an operator to one panel at a time, with scratch memory of its own.
type Worker interface {
	// Apply returns A·x, which the caller may change, valid until the next call.
	Apply(x kernel.Panel) kernel.Panel
	// Filter replaces x = y₀ by the last term of a recurrence; steps[0].Old is 0.
	Filter(x kernel.Panel, steps []Step)
}

// Step is y_{j+1} = Gain·A·y_j + Own·y_j + Old·y_{j−1}.
type Step struct {
	Gain, Own, Old float64
}

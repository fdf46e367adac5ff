package kernel

import "unsafe"

// The flat kernels advance by runs of 64 bytes and leave the rest to plain Go.
const (
	runBytes = 64
	run64    = runBytes / 8
	run32    = runBytes / 4
)

// Dot returns Σ x[i]·y[i] over the indices of x.
func Dot(x, y []float64) float64 {
	y = y[:len(x)]
	whole := len(x) &^ (run64 - 1)
	return active.dot(unsafe.SliceData(x), unsafe.SliceData(y), whole/run64) + dotOf(x[whole:], y[whole:])
}

func dotPlain(x, y *float64, runs int) float64 {
	return dotOf(unsafe.Slice(x, runs*run64), unsafe.Slice(y, runs*run64))
}

func dotOf(x, y []float64) (sum float64) {
	for i, value := range x {
		sum += value * y[i]
	}
	return sum
}

// AddScaled adds a·x to y, over the indices of x.
func AddScaled(y []float64, a float64, x []float64) {
	y = y[:len(x)]
	whole := len(x) &^ (run64 - 1)
	active.addScaled(unsafe.SliceData(y), unsafe.SliceData(x), a, whole/run64)
	addScaledOf(y[whole:], a, x[whole:])
}

// AddScaled32 is AddScaled in float32.
func AddScaled32(y []float32, a float32, x []float32) {
	y = y[:len(x)]
	whole := len(x) &^ (run32 - 1)
	active.addScaled32(unsafe.SliceData(y), unsafe.SliceData(x), a, whole/run32)
	addScaledOf(y[whole:], a, x[whole:])
}

func addScaledPlain[T Float](y, x *T, a T, runs int) {
	n := runs * runBytes / int(unsafe.Sizeof(a))
	addScaledOf(unsafe.Slice(y, n), a, unsafe.Slice(x, n))
}

func addScaledOf[T Float](y []T, a T, x []T) {
	for i, value := range x {
		y[i] += a * value
	}
}

// Rotate sets x, y = c·x + s·y, c·y − s·x, over the indices of x.
func Rotate(x, y []float64, c, s float64) {
	y = y[:len(x)]
	whole := len(x) &^ (run64 - 1)
	active.rotate(unsafe.SliceData(x), unsafe.SliceData(y), whole/run64, c, s)
	rotateOf(x[whole:], y[whole:], c, s)
}

func rotatePlain(x, y *float64, runs int, c, s float64) {
	rotateOf(unsafe.Slice(x, runs*run64), unsafe.Slice(y, runs*run64), c, s)
}

func rotateOf(x, y []float64, c, s float64) {
	for i := range x {
		x[i], y[i] = c*x[i]+s*y[i], c*y[i]-s*x[i]
	}
}

// FirstAbove returns the index of the first value above limit, or len(values).
func FirstAbove(values []float32, limit float32) int {
	runs := len(values) / run32
	start := (runs - active.skipBelow(unsafe.SliceData(values), runs, limit)) * run32
	return start + firstAboveOf(values[start:], limit)
}

// skipBelowPlain returns how many runs are left from the first with a value above limit.
func skipBelowPlain(x *float32, runs int, limit float32) int {
	return runs - firstAboveOf(unsafe.Slice(x, runs*run32), limit)/run32
}

func firstAboveOf(values []float32, limit float32) int {
	for i, value := range values {
		if value > limit {
			return i
		}
	}
	return len(values)
}

package kernel

import (
	"iter"
	"math"
)

// Nonzeros yields the entries of x that are not 0, with their places. It passes over eight
// zeros with one branch.
func Nonzeros(x []float32) iter.Seq2[int, float32] {
	return func(yield func(int, float32) bool) {
		for i := 0; i < len(x); {
			for ; i+8 <= len(x); i += 8 {
				r := x[i : i+8 : i+8]
				bits := math.Float32bits(r[0]) | math.Float32bits(r[1]) | math.Float32bits(r[2]) |
					math.Float32bits(r[3]) | math.Float32bits(r[4]) | math.Float32bits(r[5]) |
					math.Float32bits(r[6]) | math.Float32bits(r[7])
				if bits != 0 {
					break
				}
			}
			for end := min(i+8, len(x)); i < end; i++ {
				if x[i] != 0 && !yield(i, x[i]) {
					return
				}
			}
		}
	}
}

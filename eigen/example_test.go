package eigen_test

import (
	"context"
	"fmt"
	"log"

	"github.com/eigenpair/eigenpair/eigen"
)

// ring is the adjacency matrix of a cycle of this many vertices.
type ring int

func (r ring) Size() int { return int(r) }

func (r ring) Apply(dst, src []float32, width int) {
	for i := range dst {
		dst[i] = src[(i+width)%len(src)] + src[(i+len(src)-width)%len(src)]
	}
}

// A cycle's eigenvalues are 2·cos(2πj/n), and all but the first come twice.
func ExampleTop() {
	result, err := eigen.Top(context.Background(), ring(100), 5, eigen.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", result.Values)
	// Output: [2.000 1.996 1.996 1.984 1.984]
}

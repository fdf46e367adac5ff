// Package kernel holds the innermost loops, each in plain Go and, generated from one
// description, for AVX-512, AVX2 and NEON. The plain version is the contract.
//
// A kernel runs on one thread and its operands do not overlap unless its comment
// allows it. One path always gives the same bits; two paths agree to rounding.
package kernel

import (
	"fmt"
	"strings"
)

//go:generate go run ./gen

// A path is one implementation of every kernel. Its functions take bare pointers,
// with strides in bytes; the exported functions check the bounds.
type path struct {
	name         string
	neural       *neural
	tiles32      tileSet[float32]
	tiles64      tileSet[float64]
	wide, narrow *panelKernels
	dot          func(x, y *float64, runs int) float64
	addScaled    func(y, x *float64, a float64, runs int)
	addScaled32  func(y, x *float32, a float32, runs int)
	rotate       func(x, y *float64, runs int, c, s float64)
	skipBelow    func(x *float32, runs int, limit float32) int
}

var plain = path{
	name:        "go",
	neural:      &plainNeural,
	tiles32:     plainTiles[float32](),
	tiles64:     plainTiles[float64](),
	wide:        plainWidth(Lanes).kernels(),
	narrow:      plainWidth(NarrowLanes).kernels(),
	dot:         dotPlain,
	addScaled:   addScaledPlain[float64],
	addScaled32: addScaledPlain[float32],
	rotate:      rotatePlain,
	skipBelow:   skipBelowPlain,
}

var (
	paths  = append(vectorPaths(), &plain)
	active = paths[0]
)

// Paths names the implementations that this processor can run, the fastest first.
// The first is in use until Use chooses another.
func Paths() []string {
	names := make([]string, len(paths))
	for i, p := range paths {
		names[i] = p.name
	}
	return names
}

// Use switches to the named path. No kernel may be running.
func Use(name string) error {
	for _, p := range paths {
		if p.name == name {
			active = p
			return nil
		}
	}
	return fmt.Errorf("this processor has no %q kernels; it has %s", name, strings.Join(Paths(), ", "))
}

// Command kernels times the solver's kernels on all cores, and prints each one's fraction of
// the machine's peak, which it measures in the same run.
//
//	go run ./bench/kernels
package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/subspace"
)

const (
	rows, width = 1 << 20, 80 // the solver's block for a million items and k = 64
	chunk       = 8192
	line        = 4 * kernel.Lanes // bytes in a panel's row
)

// rate returns billions of work a second, in the fastest of a few runs.
func rate(work float64, run func()) float64 {
	fastest := math.Inf(1)
	for range 5 {
		start := time.Now()
		run()
		fastest = min(fastest, time.Since(start).Seconds())
	}
	return work / fastest / 1e9
}

func ones(cols int) dense.Matrix {
	m := dense.New(rows, cols)
	for i := range m.Data {
		m.Data[i] = 1
	}
	return m
}

// peakArithmetic runs a register tile whose strides are 0, so that it never waits for memory.
func peakArithmetic() float64 {
	const tileRows, tileCols = 8, 48
	const depth = 1 << 23
	cores := runtime.GOMAXPROCS(0)
	return rate(2*tileRows*tileCols*depth*float64(cores), func() {
		parallel.Each(cores, func(_, _ int) {
			c, b := dense.New(tileRows, tileCols), dense.New(1, tileCols)
			product := kernel.Product[float32]{
				C: c.Data, A: b.Data, B: b.Data, CRow: tileCols, Rows: tileRows, Cols: tileCols, Depth: depth,
			}
			product.Run()
		})
	})
}

// peakMemory streams two arrays in and one of them out.
func peakMemory() float64 {
	x, y := slices.Repeat([]float64{1}, 32*rows), slices.Repeat([]float64{1}, 32*rows)
	return rate(3*8*float64(len(x)), func() {
		parallel.For(len(x), 32*chunk, func(lo, hi int) { kernel.AddScaled(y[lo:hi], 1, x[lo:hi]) })
	})
}

// gatherRate filters a panel on a graph without communities, so that each entry costs its
// index and a line from memory, and each row three more lines.
func gatherRate(x kernel.Panel) float64 {
	const pairs, steps = 10 * rows, 4
	rng, entries := rand.New(rand.NewPCG(1, 1)), graph.Entries{}
	for range pairs {
		entries.Row, entries.Col = append(entries.Row, rng.Int32N(rows)), append(entries.Col, rng.Int32N(rows))
	}
	worker := graph.Pairs(rows, entries, 0.1).Operator(kernel.Lanes).NewWorker(kernel.Lanes)
	return rate(steps*(2*pairs*(4+line)+3*rows*line), func() {
		worker.Filter(x, slices.Repeat([]subspace.Step{{Gain: 1, Own: 0.7}}, steps))
	})
}

func main() {
	block := ones(width)
	x, y := dense.Panel(ones(kernel.Lanes), 0), dense.Panel(ones(kernel.Lanes), 0)
	identity, scale := dense.Convert[float32](dense.Identity(width)), ones(1).Data
	flops, bytes := peakArithmetic(), peakMemory()
	fmt.Printf("%s kernels on %d threads; peaks of %.0f GFLOP/s and %.1f GB/s\n",
		kernel.Paths()[0], runtime.GOMAXPROCS(0), flops, bytes)
	show := func(name string, measured, peak float64, unit string) {
		fmt.Printf("%-10s %6.1f %-8s %3.0f%%\n", name, measured, unit, 100*measured/peak)
	}
	show("rotation", rate(2*rows*width*width, func() { dense.Transform(block, identity) }), flops, "GFLOP/s")
	show("gram", rate(2*rows*width*width, func() { dense.Gram(block, block) }), flops, "GFLOP/s")
	factors := &[3]kernel.Row{2: kernel.Fill(1)}
	show("combine", rate(3*rows*line, func() { subspace.Combine(x, y, y, rows, factors) }), bytes, "GB/s")
	show("rescale", rate(3*rows*line, func() { // the target's lines are read before they are written
		parallel.For(rows, chunk, func(lo, hi int) {
			kernel.Rescale(x.From(lo), dense.Panel(block, 0).From(lo), scale[lo:hi], scale[lo:hi], new(kernel.Totals))
		})
	}), bytes, "GB/s")
	show("gather", gatherRate(x), bytes, "GB/s")
}

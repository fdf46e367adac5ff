package main

import (
	"fmt"
	"strings"
)

// These mirror package kernel.
const (
	offsetsBytes = 8
	termsAtOnce  = 4
	factorsBytes = 4 * rowBytes
	totalsBytes  = 2 * rowBytes
)

// describeNeural writes the kernels of neural networks for one target, and their list.
func describeNeural(p *program) {
	fields := []string{
		"strips: " + strips(p, "patch", floatProduct),
		"activate: " + activate(p),
		"moments: " + moments(p),
		"gate: " + gate(p),
		"blend: " + blend(p),
		"accumulate: " + accumulate(p),
		"adam: " + adam(p),
		"momentum: " + momentum(p),
	}
	fields = append(fields, describePairs(p)...)
	fmt.Fprintf(p.stubs, "\nvar %sNeural = neural{\n%s,\n}\n", p.name, strings.Join(fields, ",\n"))
}

// A multiplier writes dst += a·b.
type multiplier func(dst, a, b vector)

func floatProduct(f *function) multiplier {
	return func(dst, a, b vector) { f.multiplyAdd(dst, a, b) }
}

// strips writes the tiles of a contraction, widest first. The tallest tile of each width
// fills the vector registers, or else the general ones, of which each row takes one.
func strips(p *program, name string, product func(*function) multiplier) string {
	const mostRows, mostVectors = 9, 4
	list := "[]strip{\n"
	for width := mostVectors; width*p.bytes >= rowBytes; width /= 2 {
		rows := min(mostRows, (p.vectors-width-1)/width)
		if rows < 4 {
			continue
		}
		list += fmt.Sprintf("{%d, []patch{\n", width*p.bytes/int(single))
		for _, height := range []int{rows, 2, 1} {
			list += fmt.Sprintf("{%d, %s},\n", height, patch(p, name, height, width, product))
		}
		list += "}},\n"
	}
	return list + "}"
}

// patch is tile with every row and every step of the depth looked up in a table.
func patch(p *program, name string, rows, width int, product func(*function) multiplier) string {
	const list = "c *float32, a *float32, b *float32, rows *Offsets, terms *Offsets, fours int, rest int, keep int"
	name = fmt.Sprintf("%s%dx%d", name, rows, width*p.bytes/int(single))
	return p.define(name, single, parameters(list), func(f *function) {
		table, base := f.argument("rows"), f.argument("a")
		offset, count := f.newScalar(), f.newScalar()
		starts := make([]scalar, rows)
		for i := range starts {
			starts[i] = f.newScalar()
			f.loadUint32(offset, at(table, i*offsetsBytes))
			f.locate(starts[i], memory{base: base, index: offset, scale: 4})
		}
		sums := f.zeros(rows * width)
		bs := f.newVectors(width)
		factor := f.newVector()
		multiplyAdd := product(f)

		f.reload(table, "terms")
		f.reload(base, "b")
		addTerms := func(counter string, atOnce int) {
			f.reload(count, counter)
			f.repeat(count, func() {
				for term := range atOnce {
					f.loadUint32(offset, at(table, term*offsetsBytes+4))
					for j, v := range bs {
						f.load(v, memory{base: base, index: offset, scale: 4, offset: j * f.bytes})
					}
					f.loadUint32(offset, at(table, term*offsetsBytes))
					for i, start := range starts {
						f.broadcast(factor, memory{base: start, index: offset, scale: 4})
						for j, v := range bs {
							multiplyAdd(sums[i*width+j], factor, v)
						}
					}
				}
				f.addConstant(table, atOnce*offsetsBytes)
			})
		}
		addTerms("fours", termsAtOnce)
		addTerms("rest", 1)

		f.reload(table, "rows")
		f.reload(base, "c")
		for i, start := range starts {
			f.loadUint32(offset, at(table, i*offsetsBytes+4))
			f.locate(start, memory{base: base, index: offset, scale: 4})
		}
		f.reload(count, "keep")
		f.unlessZero(count, func() {
			for i, sum := range sums {
				f.add(sum, sum, at(starts[i/width], i%width*f.bytes))
			}
		})
		for i, sum := range sums {
			f.store(at(starts[i/width], i%width*f.bytes), sum)
		}
	})
}

// reload puts a parameter into a register that is already taken.
func (f *function) reload(r scalar, name string) { f.loadArgument(r, f.arguments[name]) }

// splat returns a vector of copies of a parameter.
func (f *function) splat(name string) vector {
	v := f.newVector()
	f.broadcastArgument(v, f.arguments[name])
	return v
}

// A place gives the address of one vector of the named operand. In an operand made of
// structs of Rows, field counts them.
type place func(name string, field int) memory

// A perColumn operand has one element of some bytes for each run of columns.
type perColumn struct {
	name  string
	bytes int
}

// eachOfBlock runs body on every vector of some matrices of "rows" rows and "runs" runs.
// A row of matrix m is followed by a gap of "mGap" bytes.
func (f *function) eachOfBlock(matrices []string, columns []perColumn, body func(place)) {
	pointers, gaps := map[string]scalar{}, map[string]scalar{}
	for _, name := range matrices {
		pointers[name], gaps[name] = f.argument(name), f.argument(name+"Gap")
	}
	for _, column := range columns {
		pointers[column.name] = f.newScalar()
	}
	runs := f.newScalar()
	f.repeat(f.argument("rows"), func() {
		for _, column := range columns {
			f.reload(pointers[column.name], column.name)
		}
		f.reload(runs, "runs")
		f.repeat(runs, func() {
			for j := range f.parts() {
				body(func(name string, field int) memory { return at(pointers[name], field*rowBytes+j*f.bytes) })
			}
			for _, name := range matrices {
				f.addConstant(pointers[name], rowBytes)
			}
			for _, column := range columns {
				f.addConstant(pointers[column.name], column.bytes)
			}
		})
		for _, name := range matrices {
			f.sum(pointers[name], pointers[name], gaps[name])
		}
	})
}

var factors, totals = perColumn{"factors", factorsBytes}, perColumn{"totals", totalsBytes}

// affine sets centered = x − Center and result = Scale·centered + Shift.
func (f *function) affine(result, centered vector, in place) {
	f.load(centered, in("x", 0))
	f.subtract(centered, centered, in("factors", 0))
	f.load(result, in("factors", 2))
	f.multiplyAdd(result, centered, in("factors", 1))
}

// tally adds value to the plain total and value·weight to the weighted one.
func (f *function) tally(value, weight, scratch vector, in place) {
	f.add(scratch, value, in("totals", 0))
	f.store(in("totals", 0), scratch)
	f.load(scratch, in("totals", 1))
	f.multiplyAdd(scratch, value, weight)
	f.store(in("totals", 1), scratch)
}

func activate(p *program) string {
	const list = "floor float32, out *float32, x *float32, outGap int, xGap int, rows int, runs int, factors *Factors"
	return p.define("activate", single, parameters(list), func(f *function) {
		floor := f.splat("floor")
		result, centered := f.newVector(), f.newVector()
		f.eachOfBlock([]string{"out", "x"}, []perColumn{factors}, func(in place) {
			f.affine(result, centered, in)
			f.maximum(result, floor, result)
			f.store(in("out", 0), result)
		})
	})
}

func moments(p *program) string {
	const list = "x *float32, xGap int, rows int, runs int, origin *float32, totals *Totals"
	return p.define("moments", single, parameters(list), func(f *function) {
		value, scratch := f.newVector(), f.newVector()
		f.eachOfBlock([]string{"x"}, []perColumn{{"origin", rowBytes}, totals}, func(in place) {
			f.load(value, in("x", 0))
			f.subtract(value, value, in("origin", 0))
			f.tally(value, value, scratch, in)
		})
	})
}

func gate(p *program) string {
	const list = "floor float32, d *float32, x *float32, dGap int, xGap int, " +
		"rows int, runs int, factors *Factors, totals *Totals"
	return p.define("gate", single, parameters(list), func(f *function) {
		floor := f.splat("floor")
		result, centered := f.newVector(), f.newVector()
		d := f.newVector()
		f.eachOfBlock([]string{"d", "x"}, []perColumn{factors, totals}, func(in place) {
			f.affine(result, centered, in)
			f.load(d, in("d", 0))
			f.zeroUnlessAbove(d, result, floor)
			f.store(in("d", 0), d)
			f.tally(d, centered, result, in)
		})
	})
}

func blend(p *program) string {
	const list = "out *float32, d *float32, x *float32, outGap int, dGap int, xGap int, " +
		"rows int, runs int, factors *Factors"
	return p.define("blend", single, parameters(list), func(f *function) {
		result, value := f.newVector(), f.newVector()
		f.eachOfBlock([]string{"out", "d", "x"}, []perColumn{factors}, func(in place) {
			f.affine(result, value, in)
			f.load(value, in("d", 0))
			f.multiplyAdd(result, value, in("factors", 3))
			f.store(in("out", 0), result)
		})
	})
}

func accumulate(p *program) string {
	const list = "factor float32, out *float32, x *float32, outGap int, xGap int, rows int, runs int"
	return p.define("accumulate", single, parameters(list), func(f *function) {
		factor, result := f.splat("factor"), f.newVector()
		f.eachOfBlock([]string{"out", "x"}, nil, func(in place) {
			f.load(result, in("out", 0))
			f.multiplyAdd(result, factor, in("x", 0))
			f.store(in("out", 0), result)
		})
	})
}

// eachOfUpdate runs body on every vector of the weights and of some arrays beside them.
// Body changes weight, which is then stored, and its square summed into "squares".
func (f *function) eachOfUpdate(arrays []string, body func(weight vector, in place)) {
	arrays = append(arrays, "weights")
	pointers := map[string]scalar{}
	for _, name := range arrays {
		pointers[name] = f.argument(name)
	}
	squares := f.zeros(f.parts())
	weight := f.newVector()
	runs := f.argument("runs")
	f.repeat(runs, func() {
		for j, square := range squares {
			in := func(name string, _ int) memory { return at(pointers[name], j*f.bytes) }
			f.load(weight, in("weights", 0))
			body(weight, in)
			f.store(in("weights", 0), weight)
			f.multiplyAdd(square, weight, weight)
		}
		for _, name := range arrays {
			f.addConstant(pointers[name], rowBytes)
		}
	})
	f.storeAll("squares", runs, squares)
}

// fields returns a vector of copies of each of the n float32 fields of the struct "step".
func (f *function) fields(n int) []vector {
	base, vectors := f.argument("step"), f.newVectors(n)
	for i, v := range vectors {
		f.broadcast(v, at(base, 4*i))
	}
	return vectors
}

func adam(p *program) string {
	const list = "weights *float32, gradients *float32, first *float32, second *float32, " +
		"runs int, step *Adam, squares *Row"
	return p.define("adam", single, parameters(list), func(f *function) {
		step := f.fields(6)
		shrink, rate := step[0], step[1]
		firstPace, secondPace := step[2], step[3]
		epsilon, trickle := step[4], step[5]
		gradient := f.newVector()
		first, second := f.newVector(), f.newVector()
		change := f.newVector()
		f.eachOfUpdate([]string{"gradients", "first", "second"}, func(weight vector, in place) {
			approach := func(mean, pace vector, name string) {
				f.load(mean, in(name, 0))
				f.add(change, gradient, trickle)
				f.subtract(change, change, mean)
				f.multiplyAdd(mean, pace, change)
				f.store(in(name, 0), mean)
			}
			f.load(gradient, in("gradients", 0))
			approach(first, firstPace, "first")
			f.multiply(gradient, gradient, gradient)
			approach(second, secondPace, "second")
			f.squareRoot(second, second)
			f.add(second, second, epsilon)
			f.divide(first, first, second)
			f.multiply(weight, weight, shrink)
			f.multiplySubtract(weight, rate, first)
		})
	})
}

func momentum(p *program) string {
	const list = "weights *float32, gradients *float32, velocity *float32, runs int, step *Momentum, squares *Row"
	return p.define("momentum", single, parameters(list), func(f *function) {
		step, velocity := f.fields(3), f.newVector()
		decay, rate := step[0], step[1]
		carry := step[2]
		f.eachOfUpdate([]string{"gradients", "velocity"}, func(weight vector, in place) {
			f.load(velocity, in("gradients", 0))
			f.multiplyAdd(velocity, decay, weight)
			f.multiplyAdd(velocity, carry, in("velocity", 0))
			f.store(in("velocity", 0), velocity)
			f.multiplySubtract(weight, rate, velocity)
		})
	})
}

package main

import (
	"fmt"
	"strings"
)

// These mirror package kernel, where each kernel's plain Go twin is its contract.
const (
	rowBytes    = 64
	sliceRows   = 4
	tileVectors = 3
	runBytes    = 64 // the unit in which the flat kernels advance
)

// describePath writes every kernel for one target, and the path that lists them.
func describePath(p *program) {
	fields := []string{
		fmt.Sprintf("name: %q", p.name),
		fmt.Sprintf("neural: &%sNeural", p.name),
		"tiles32: " + tileSet(p, single),
		"tiles64: " + tileSet(p, double),
		"gather: " + gather(p, "gather", false),
		"gatherWeighted: " + gather(p, "gatherWeighted", true),
		"rescale: " + rescale(p),
		"combine: " + combine(p),
		"dot: " + dot(p),
		"addScaled: " + addScaled(p),
		"rotate: " + rotate(p),
		"skipBelow: " + skipBelow(p),
	}
	fmt.Fprintf(p.stubs, "\nvar %s = path{\n%s,\n}\n", p.name, strings.Join(fields, ",\n"))
}

func parameters(list string) []string { return strings.Split(list, ", ") }

func tileSet(p *program, e element) string {
	shapes := func(rows int) string {
		var names []string
		for width := 1; width <= tileVectors; width++ {
			names = append(names, tile(p, e, rows, width))
		}
		return fmt.Sprintf("[]tile[%s]{%s}", e.goType(), strings.Join(names, ", "))
	}
	return fmt.Sprintf("tileSet[%s]{\nrows: %d,\nlanes: %d,\ntall: %s,\nflat: %s,\n}",
		e.goType(), p.tileRows, p.bytes/int(e), shapes(p.tileRows), shapes(1))
}

// tile keeps rows × width vectors of C in registers, and for each step of the depth
// loads one row of B and broadcasts one column of A.
func tile(p *program, e element, rows, width int) string {
	name := fmt.Sprintf("tile%dx%dFloat%d", rows, width*p.bytes/int(e), 8*e)
	const generic = "c *T, a *T, b *T, cRow int, aRow int, aStep int, bRow int, depth int, keep int"
	list := strings.ReplaceAll(generic, "*T", "*"+e.goType())
	return p.define(name, e, parameters(list), func(f *function) {
		b := f.argument("b")
		aRow, aStep := f.argument("aRow"), f.argument("aStep")
		bRow := f.argument("bRow")
		sums := f.zeros(rows * width)
		bs := f.newVectors(width)
		factor := f.newVector()

		// One pointer reaches four rows of A, through aRow, 2·aRow and 3·aRow.
		as, threeRows := []scalar{f.argument("a")}, f.newScalar()
		f.sum(threeRows, aRow, aRow)
		f.sum(threeRows, threeRows, aRow)
		if rows > 4 {
			as = append(as, f.newScalar())
			f.sum(as[1], as[0], threeRows)
			f.sum(as[1], as[1], aRow)
		}
		reach := []memory{{}, {index: aRow, scale: 1}, {index: aRow, scale: 2}, {index: threeRows, scale: 1}}

		f.repeat(f.argument("depth"), func() {
			for j, v := range bs {
				f.load(v, at(b, j*f.bytes))
			}
			for i := range rows {
				entry := reach[i%4]
				entry.base = as[i/4]
				f.broadcast(factor, entry)
				for j, v := range bs {
					f.multiplyAdd(sums[i*width+j], factor, v)
				}
			}
			for _, a := range as {
				f.sum(a, a, aStep)
			}
			f.sum(b, b, bRow)
		})

		c, cRow := f.newScalar(), f.argument("cRow")
		eachOfC := func(do func(vector, memory)) {
			f.loadArgument(c, f.arguments["c"])
			for i := range rows {
				for j := range width {
					do(sums[i*width+j], at(c, j*f.bytes))
				}
				f.sum(c, c, cRow)
			}
		}
		f.unlessZero(f.argument("keep"), func() {
			eachOfC(func(sum vector, entry memory) { f.add(sum, sum, entry) })
		})
		eachOfC(func(sum vector, entry memory) { f.store(entry, sum) })
	})
}

// parts is the number of vectors in one row of a panel.
func (f *function) parts() int { return rowBytes / f.bytes }

// rowConstant holds the index-th row after base.
func (f *function) rowConstant(base scalar, index int) []operand {
	row := make([]operand, f.parts())
	for j := range row {
		row[j] = f.constant(at(base, index*rowBytes+j*f.bytes))
	}
	return row
}

// storeAll writes vectors one after another at the pointer in a parameter.
func (f *function) storeAll(parameter string, scratch scalar, vectors []vector) {
	f.loadArgument(scratch, f.arguments[parameter])
	for j, v := range vectors {
		f.store(at(scratch, j*f.bytes), v)
	}
}

// gather sums the neighbours of four rows at once, which keeps four chains of loads
// in flight and takes one branch for all of them.
func gather(p *program, name string, weighted bool) string {
	const list = "out *Row, own *Row, in *Row, lengths *uint32, index *uint32, values *float32, scale *float32, " +
		"weight *float32, count int, distant int, mix *Mix, totals *Totals"
	const prefetchAhead = 256 // entries; equal to kernel.IndexSlack
	return p.define(name, single, parameters(list), func(f *function) {
		out, own := f.argument("out"), f.argument("own")
		in := f.argument("in")
		mix := f.argument("mix")
		lengths := f.argument("lengths")
		index, values := f.argument("index"), f.argument("values")
		scale, weight := f.argument("scale"), f.argument("weight")
		length, source := f.newScalar(), f.newScalar()
		parts := f.parts()
		sums, totals := f.newVectors(sliceRows*parts), f.zeros(2*parts)
		factor, rowWeight := f.newVector(), f.newVector()
		result := f.newVector()
		start := f.rowConstant(mix, 0)
		gain, shift := f.rowConstant(mix, 1), f.rowConstant(mix, 2)
		ownFactor, oldFactor := f.rowConstant(mix, 3), f.rowConstant(mix, 4)

		f.repeat(f.argument("count"), func() {
			for i, sum := range sums {
				f.load(sum, start[i%parts])
			}
			f.loadUint32(length, at(lengths, 0))
			sumEntries := func(prefetching bool) {
				f.repeat(length, func() {
					for i := range sliceRows {
						if prefetching {
							f.loadUint32(source, at(index, 4*(i+prefetchAhead)))
							f.prefetch(memory{base: in, index: source, scale: 8})
						}
						f.loadUint32(source, at(index, 4*i))
						if weighted {
							f.broadcast(factor, at(values, 4*i))
						}
						for j, sum := range sums[i*parts:][:parts] {
							neighbor := memory{base: in, index: source, scale: 8, offset: j * f.bytes}
							if weighted {
								f.multiplyAdd(sum, factor, neighbor)
							} else {
								f.add(sum, sum, neighbor)
							}
						}
					}
					f.addConstant(index, 4*sliceRows)
					if weighted {
						f.addConstant(values, 4*sliceRows)
					}
				})
			}
			f.loadArgument(source, f.arguments["distant"])
			f.unlessZero(source, func() { sumEntries(true) })
			sumEntries(false) // which finds no entries left, if the first loop ran
			for i := range sliceRows {
				f.broadcast(factor, at(scale, 4*i))
				f.broadcast(rowWeight, at(weight, 4*i))
				for j, sum := range sums[i*parts:][:parts] {
					offset := i*rowBytes + j*f.bytes
					f.multiply(sum, sum, factor)
					f.load(result, shift[j])
					f.multiplyAdd(result, sum, gain[j])
					f.load(sum, at(own, offset))
					f.multiplyAdd(result, sum, ownFactor[j])
					f.load(sum, at(out, offset))
					f.multiplyAdd(result, sum, oldFactor[j])
					f.store(at(out, offset), result)
					f.add(totals[j], totals[j], result)
					f.multiplyAdd(totals[parts+j], rowWeight, result)
				}
			}
			f.addConstant(lengths, 4)
			f.addConstant(scale, 4*sliceRows)
			f.addConstant(weight, 4*sliceRows)
			f.addConstant(out, rowBytes*sliceRows)
			f.addConstant(own, rowBytes*sliceRows)
		})
		f.storeAll("totals", length, totals)
	})
}

func rescale(p *program) string {
	const list = "out *Row, in *Row, outRow int, inRow int, scale *float32, weight *float32, count int, totals *Totals"
	return p.define("rescale", single, parameters(list), func(f *function) {
		out, in := f.argument("out"), f.argument("in")
		outRow, inRow := f.argument("outRow"), f.argument("inRow")
		scale, weight := f.argument("scale"), f.argument("weight")
		parts := f.parts()
		totals := f.zeros(2 * parts)
		factor, rowWeight := f.newVector(), f.newVector()
		result := f.newVector()
		f.repeat(f.argument("count"), func() {
			f.broadcast(factor, at(scale, 0))
			f.broadcast(rowWeight, at(weight, 0))
			for j := range parts {
				f.multiply(result, factor, at(in, j*f.bytes))
				f.store(at(out, j*f.bytes), result)
				f.add(totals[j], totals[j], result)
				f.multiplyAdd(totals[parts+j], rowWeight, result)
			}
			f.addConstant(scale, 4)
			f.addConstant(weight, 4)
			f.sum(out, out, outRow)
			f.sum(in, in, inRow)
		})
		f.storeAll("totals", out, totals)
	})
}

func combine(p *program) string {
	const list = "out *Row, x *Row, y *Row, outRow int, xRow int, yRow int, count int, factors *[3]Row, squares *Row"
	return p.define("combine", single, parameters(list), func(f *function) {
		rows := []scalar{f.argument("x"), f.argument("y"), f.argument("out")}
		strides := []scalar{f.argument("xRow"), f.argument("yRow"), f.argument("outRow")}
		squares := f.zeros(f.parts())
		term, result := f.newVector(), f.newVector()
		base := f.argument("factors")
		factors := [][]operand{f.rowConstant(base, 0), f.rowConstant(base, 1), f.rowConstant(base, 2)}
		f.repeat(f.argument("count"), func() {
			for j, square := range squares {
				f.zero(result)
				for i, row := range rows {
					f.load(term, at(row, j*f.bytes))
					f.multiplyAdd(result, term, factors[i][j])
				}
				f.store(at(rows[2], j*f.bytes), result)
				f.multiplyAdd(square, result, result)
			}
			for i, row := range rows {
				f.sum(row, row, strides[i])
			}
		})
		f.storeAll("squares", base, squares)
	})
}

// eachOfRuns loops over the arrays x and y, giving body one vector of each at a time.
func (f *function) eachOfRuns(body func(part int, x, y memory)) {
	x, y := f.argument("x"), f.argument("y")
	f.repeat(f.argument("runs"), func() {
		for j := range runBytes / f.bytes {
			body(j, at(x, j*f.bytes), at(y, j*f.bytes))
		}
		f.addConstant(x, runBytes)
		f.addConstant(y, runBytes)
	})
}

func dot(p *program) string {
	return p.define("dot", double, parameters("x *float64, y *float64, runs int, ret float64"), func(f *function) {
		sums, term := f.zeros(runBytes/f.bytes), f.newVector()
		f.eachOfRuns(func(j int, x, y memory) {
			f.load(term, x)
			f.multiplyAdd(sums[j], term, y)
		})
		for _, sum := range sums[1:] {
			f.add(sums[0], sums[0], sum)
		}
		f.storeLaneSum(f.arguments["ret"], sums[0], term)
	})
}

func addScaled(p *program) string {
	return p.define("addScaled", double, parameters("y *float64, x *float64, runs int, a float64"), func(f *function) {
		a, result := f.newVector(), f.newVector()
		f.broadcastArgument(a, f.arguments["a"])
		f.eachOfRuns(func(_ int, x, y memory) {
			f.load(result, y)
			f.multiplyAdd(result, a, x)
			f.store(y, result)
		})
	})
}

func rotate(p *program) string {
	const list = "x *float64, y *float64, runs int, c float64, s float64"
	return p.define("rotate", double, parameters(list), func(f *function) {
		c, s := f.newVector(), f.newVector()
		oldX, oldY := f.newVector(), f.newVector()
		result := f.newVector()
		f.broadcastArgument(c, f.arguments["c"])
		f.broadcastArgument(s, f.arguments["s"])
		f.eachOfRuns(func(_ int, x, y memory) {
			f.load(oldX, x)
			f.load(oldY, y)
			f.multiply(result, c, oldX)
			f.multiplyAdd(result, s, oldY)
			f.store(x, result)
			f.multiply(result, c, oldY)
			f.multiplySubtract(result, s, oldX)
			f.store(y, result)
		})
	})
}

func skipBelow(p *program) string {
	return p.define("skipBelow", single, parameters("x *float32, runs int, limit float32, ret int"), func(f *function) {
		x, runs := f.argument("x"), f.argument("runs")
		limit, value := f.newVector(), f.newVector()
		f.broadcastArgument(limit, f.arguments["limit"])
		found := f.newLabel("found")
		f.repeat(runs, func() {
			for j := range runBytes / f.bytes {
				f.load(value, at(x, j*f.bytes))
				f.jumpIfAnyAbove(value, limit, found)
			}
			f.addConstant(x, runBytes)
		})
		f.place(found)
		f.storeResult(f.arguments["ret"], runs)
	})
}

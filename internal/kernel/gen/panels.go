package main

import "fmt"

// panelKernels writes the kernels for panels whose rows have so many bytes.
func panelKernels(p program, suffix string, bytes int) string {
	if bytes < p.bytes {
		return p.half + ".narrow"
	}
	p.panelBytes = bytes
	return fmt.Sprintf("&panelKernels{\ngather: %s,\ngatherWeighted: %s,\nrelax: %s,\nrescale: %s,\ncombine: %s,\n"+
		"sumPicked: %s,\naddPicked: %s,\n}",
		gather(&p, "gather"+suffix, false), gather(&p, "gatherWeighted"+suffix, true),
		relax(&p, "relax"+suffix), rescale(&p, "rescale"+suffix), combine(&p, "combine"+suffix),
		sumPicked(&p, "sumPicked"+suffix), addPicked(&p, "addPicked"+suffix))
}

// indexScale turns an entry of a sparse matrix's index into bytes.
func (f *function) indexScale() int { return f.panelBytes / 8 }

// parts is the number of vectors in one row of a panel.
func (f *function) parts() int { return f.panelBytes / f.bytes }

// rowConstant holds the index-th row after base.
func (f *function) rowConstant(base scalar, index int) []operand {
	row := make([]operand, f.parts())
	for j := range row {
		row[j] = f.constant(at(base, index*rowBytes+j*f.bytes))
	}
	return row
}

// storeAll writes the vectors of some panel rows to as many whole Rows, at the pointer in a parameter.
func (f *function) storeAll(parameter string, scratch scalar, vectors []vector) {
	f.loadArgument(scratch, f.arguments[parameter])
	for j, v := range vectors {
		f.store(at(scratch, j/f.parts()*rowBytes+j%f.parts()*f.bytes), v)
	}
}

// gather sums the neighbours of four rows at once, which keeps four chains of loads
// in flight and takes one branch for all of them.
func gather(p *program, name string, weighted bool) string {
	const list = "out *float32, own *float32, in *float32, lengths *uint32, index *uint32, values *float32, " +
		"scale *float32, weight *float32, count int, distant int, mix *Mix, totals *Totals"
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
							f.prefetch(memory{base: in, index: source, scale: f.indexScale()})
						}
						f.loadUint32(source, at(index, 4*i))
						if weighted {
							f.broadcast(factor, at(values, 4*i))
						}
						for j, sum := range sums[i*parts:][:parts] {
							neighbor := memory{base: in, index: source, scale: f.indexScale(), offset: j * f.bytes}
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
					offset := i*f.panelBytes + j*f.bytes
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
			f.addConstant(out, f.panelBytes*sliceRows)
			f.addConstant(own, f.panelBytes*sliceRows)
		})
		f.storeAll("totals", length, totals)
	})
}

func rescale(p *program, name string) string {
	const list = "out *float32, in *float32, outRow int, inRow int, scale *float32, weight *float32, " +
		"count int, totals *Totals"
	return p.define(name, single, parameters(list), func(f *function) {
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

func combine(p *program, name string) string {
	const list = "out *float32, x *float32, y *float32, outRow int, xRow int, yRow int, count int, " +
		"factors *[3]Row, squares *Row"
	return p.define(name, single, parameters(list), func(f *function) {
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

// relax sums four rows at once, as gather does.
func relax(p *program, name string) string {
	const list = "out *float32, own *float32, source *float32, in *float32, lengths *uint32, index *uint32, " +
		"values *float32, scale *float32, weight *float32, count int, mix *Relaxation, dots *Dots"
	return p.define(name, single, parameters(list), func(f *function) {
		out, own := f.argument("out"), f.argument("own")
		source, in := f.argument("source"), f.argument("in")
		mix := f.argument("mix")
		lengths := f.argument("lengths")
		index, values := f.argument("index"), f.argument("values")
		scale, weight := f.argument("scale"), f.argument("weight")
		length, neighbor := f.newScalar(), f.newScalar()
		parts := f.parts()
		sums, dots := f.newVectors(sliceRows*parts), f.zeros(2*parts)
		factor, term := f.newVector(), f.newVector()
		result := f.newVector()
		sourceFactor, shift := f.rowConstant(mix, 0), f.rowConstant(mix, 1)
		gain, keep := f.rowConstant(mix, 2), f.rowConstant(mix, 3)

		f.repeat(f.argument("count"), func() {
			for _, sum := range sums {
				f.zero(sum)
			}
			f.loadUint32(length, at(lengths, 0))
			f.repeat(length, func() {
				for i := range sliceRows {
					f.loadUint32(neighbor, at(index, 4*i))
					f.broadcast(factor, at(values, 4*i))
					for j, sum := range sums[i*parts:][:parts] {
						f.load(term, memory{base: in, index: neighbor, scale: f.indexScale(), offset: j * f.bytes})
						f.subtract(term, term, at(own, i*f.panelBytes+j*f.bytes))
						f.multiplyAdd(sum, factor, term)
					}
				}
				f.addConstant(index, 4*sliceRows)
				f.addConstant(values, 4*sliceRows)
			})
			for i := range sliceRows {
				for j, sum := range sums[i*parts:][:parts] {
					offset := i*f.panelBytes + j*f.bytes
					f.load(term, at(source, offset))
					f.multiplyAdd(sum, term, sourceFactor[j])
					f.load(result, at(own, offset))
					f.broadcast(factor, at(weight, 4*i))
					f.multiply(factor, factor, result)
					f.multiplyAdd(sum, factor, shift[j])
					f.broadcast(factor, at(scale, 4*i))
					f.multiply(sum, sum, factor)
					f.multiply(result, result, keep[j])
					f.multiplyAdd(result, sum, gain[j])
					f.multiplyAdd(dots[j], result, at(own, offset))
					f.multiplyAdd(dots[parts+j], result, term)
					f.store(at(out, offset), result)
				}
			}
			f.addConstant(lengths, 4)
			f.addConstant(scale, 4*sliceRows)
			f.addConstant(weight, 4*sliceRows)
			for _, rows := range []scalar{out, own, source} {
				f.addConstant(rows, f.panelBytes*sliceRows)
			}
		})
		f.storeAll("dots", length, dots)
	})
}

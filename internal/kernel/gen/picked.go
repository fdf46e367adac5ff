package main

const pickedParameters = "x *float32, matrix *float32, starts *int32, values *float32, fours int, rest int"

// eachPicked loops over the entries of a sparse vector, four at a time while it can. It gives body an
// entry's place among its four, its value, and each vector of its row.
func (f *function) eachPicked(body func(place, part int, value vector, row memory)) {
	matrix := f.argument("matrix")
	starts, values := f.argument("starts"), f.argument("values")
	start, value := f.newScalar(), f.newVector()
	loop := func(count string, together int) {
		f.repeat(f.argument(count), func() {
			for i := range together {
				f.loadUint32(start, at(starts, 4*i))
				f.broadcast(value, at(values, 4*i))
				for j := range f.parts() {
					body(i, j, value, memory{base: matrix, index: start, scale: 4, offset: j * f.bytes})
				}
			}
			f.addConstant(starts, 4*together)
			f.addConstant(values, 4*together)
		})
	}
	loop("fours", 4)
	loop("rest", 1)
}

// sumPicked keeps four sums, so that no addition waits for the last.
func sumPicked(p *program, name string) string {
	return p.define(name, single, parameters(pickedParameters), func(f *function) {
		x, parts := f.argument("x"), f.parts()
		sums := f.zeros(4 * parts)
		f.eachPicked(func(place, j int, value vector, row memory) { f.multiplyAdd(sums[place*parts+j], value, row) })
		for j, sum := range sums[:parts] {
			for place := 1; place < 4; place++ {
				f.add(sum, sum, sums[place*parts+j])
			}
			f.store(at(x, j*f.bytes), sum)
		}
	})
}

func addPicked(p *program, name string) string {
	return p.define(name, single, parameters(pickedParameters), func(f *function) {
		result := f.newVector()
		x := f.rowConstant(f.argument("x"), 0)
		f.eachPicked(func(_, j int, value vector, row memory) {
			f.load(result, row)
			f.multiplyAdd(result, value, x[j])
			f.store(row, result)
		})
	})
}

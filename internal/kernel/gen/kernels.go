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
		"wide: " + panelKernels(*p, "", rowBytes),
		"narrow: " + panelKernels(*p, "Narrow", rowBytes/2),
		"dot: " + dot(p),
		"addScaled: " + addScaled(p, "addScaled", double),
		"addScaled32: " + addScaled(p, "addScaled32", single),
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
	rest := ""
	if p.half != "" {
		rest = fmt.Sprintf("rest: &%s.tiles%d,\n", p.half, 8*e)
	}
	return fmt.Sprintf("tileSet[%s]{\nrows: %d,\nlanes: %d,\ntall: %s,\nflat: %s,\n%s}",
		e.goType(), p.tileRows, p.bytes/int(e), shapes(p.tileRows), shapes(1), rest)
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

func addScaled(p *program, name string, e element) string {
	list := strings.ReplaceAll("y *T, x *T, a T, runs int", "T", e.goType())
	return p.define(name, e, parameters(list), func(f *function) {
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

package multilevel

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

const (
	// A link is strong from this share of the heaviest link of either end.
	strongShare = 0.15
	// A vertex is slow if its links over its mass are under this share of the level's. Its indicator is then
	// nearly an eigenvector with a low eigenvalue, which any larger aggregate would hide.
	slowShare = 1.0 / 8
	// smoothing is the part of a vertex's value that it takes from its neighbours' aggregates.
	smoothing = 2.0 / 3
	// maxParents bounds the aggregates that one vertex is interpolated from, and so the coarse level's links.
	maxParents = 4
	// free marks a vertex that is in no aggregate yet.
	free = -1
)

// An aggregation gathers a level's vertices, with their neighbours, into those of the next level.
type aggregation struct {
	*level
	degree, heaviest []float32 // of each vertex's links to other vertices
	slowRate         float32
	of               []int32 // each vertex's aggregate
	count            int32
}

func (l *level) aggregate() *aggregation {
	a := &aggregation{
		level:    l,
		degree:   make([]float32, l.size),
		heaviest: make([]float32, l.size),
		of:       slices.Repeat([]int32{free}, l.size),
	}
	totals := parallel.Sum(l.size, chunkRows, 2, func(lo, hi int, totals []float64) {
		for x := lo; x < hi; x++ {
			var degree, heaviest float32
			index, values := l.neighbors(x)
			for e := 0; e < len(index); e += stride {
				degree += values[e]
				if values[e] > heaviest {
					heaviest = values[e]
				}
			}
			a.degree[x], a.heaviest[x] = degree, heaviest
			if heaviest > 0 {
				totals[0] += float64(degree)
				totals[1] += float64(l.mass[x])
			}
		}
	})
	a.slowRate = float32(slowShare * totals[0] / totals[1])
	// The second pass finds the tight clusters that the first has only nibbled at.
	for _, freeShare := range []float32{1, 0.6} {
		for x := range l.size {
			if a.of[x] == free && !a.isSlow(int32(x)) {
				a.tryRoot(x, freeShare)
			}
		}
	}
	a.attachRest()
	a.renumber()
	return a
}

func (a *aggregation) isSlow(x int32) bool { return !(a.degree[x] > a.slowRate*a.mass[x]) }

// isStrong is for a link of x.
func (a *aggregation) isStrong(x int, y int32, value float32) bool {
	return value > strongShare*a.heaviest[x] && value > strongShare*a.heaviest[y] && !a.isSlow(y)
}

// tryRoot makes an aggregate of x and its free strong neighbours, if those have this share of its strong links.
func (a *aggregation) tryRoot(x int, freeShare float32) {
	index, values := a.neighbors(x)
	var toFree, toTaken float32
	for e := 0; e < len(index); e += stride {
		switch y := columnOf(index[e]); {
		case !a.isStrong(x, y, values[e]):
		case a.of[y] == free:
			toFree += values[e]
		case freeShare == 1:
			return
		default:
			toTaken += values[e]
		}
	}
	if toFree == 0 || toFree < freeShare*(toFree+toTaken) {
		return
	}
	a.of[x] = a.count
	for e := 0; e < len(index); e += stride {
		if y := columnOf(index[e]); a.of[y] == free && a.isStrong(x, y, values[e]) {
			a.of[y] = a.count
		}
	}
	a.count++
}

// attachRest puts each free vertex into the aggregate that it is most linked with. A slow one stays alone.
func (a *aggregation) attachRest() {
	links := newSum(a.size)
	rooted := slices.Clone(a.of)
	for x := range a.size {
		if a.of[x] == free && a.isSlow(int32(x)) {
			a.of[x], rooted[x] = a.count, a.count
			a.count++
		}
	}
	for x := range a.size {
		// Those attached before it are only a second choice, or aggregates would grow along the order.
		for _, owners := range [][]int32{rooted, a.of} {
			if a.of[x] != free {
				break
			}
			links.reset()
			index, values := a.neighbors(x)
			for e := 0; e < len(index); e += stride {
				if owner := owners[columnOf(index[e])]; owner != free {
					links.Add(owner, float64(values[e]))
				}
			}
			most := strongShare * float64(a.heaviest[x])
			for _, t := range links.terms {
				if t.value > most {
					a.of[x], most = t.column, t.value
				}
			}
		}
		if a.of[x] == free {
			a.of[x] = a.count
			a.count++
		}
	}
}

// renumber puts the aggregates in the order of their first vertices, so that neighbours stay near each other.
func (a *aggregation) renumber() {
	numbers, next := slices.Repeat([]int32{free}, int(a.count)), int32(0)
	for x, old := range a.of {
		if numbers[old] == free {
			numbers[old] = next
			next++
		}
		a.of[x] = numbers[old]
	}
}

// interpolation returns P, whose row for a vertex is a mean over its own aggregate and its neighbours'.
func (a *aggregation) interpolation() matrix {
	return newMatrix(a.size, func() func(int) []term {
		parents := newSum(int(a.count))
		return func(x int) []term {
			parents.reset()
			parents.Add(a.of[x], 0)
			total := 0.0
			index, values := a.neighbors(x)
			for e := 0; e < len(index); e += stride {
				if values[e] > 0 {
					parents.Add(a.of[columnOf(index[e])], float64(values[e]))
					total += float64(values[e])
				}
			}
			if total == 0 || a.isSlow(int32(x)) {
				return append(parents.terms[:0], term{a.of[x], 1})
			}
			parents.terms[0].value += total * (1 - smoothing) / smoothing
			return largest(parents.terms)
		}
	})
}

// largest keeps the first term and the largest of the others, and scales them to sum to 1.
func largest(terms []term) []term {
	for len(terms) > maxParents {
		least, last := 1, len(terms)-1
		for i := 2; i <= last; i++ {
			if terms[i].value < terms[least].value {
				least = i
			}
		}
		terms[least], terms = terms[last], terms[:last]
	}
	total := 0.0
	for _, t := range terms {
		total += t.value
	}
	for i := range terms {
		terms[i].value /= total
	}
	return terms
}

// coarsen returns the next level, whose Laplacian is PᵀLP. Its masses, and its links to the ground, are
// those of this level times Pᵀ.
func (l *level) coarsen() *level {
	a := l.aggregate()
	c := &level{size: int(a.count), up: a.interpolation()}
	c.down = c.up.transposed(l.size, c.size)
	c.mass = c.restrict(func(x int32) float32 { return l.mass[x] })
	var grounded []float32
	if l.landing.Cols > 0 {
		grounded = c.restrict(func(x int32) float32 {
			_, values := l.links.row(int(x))
			return values[0]
		})
		c.landing = dense.New(len(grounded), 1)
		total := 0.0
		for _, value := range grounded {
			total += float64(value)
		}
		for x, value := range grounded {
			c.landing.Data[x] = float32(float64(value) / total)
		}
	}
	c.links = newMatrix(c.size, func() func(int) []term {
		image, row := newSum(l.size), newSum(c.ground()+1)
		return func(x int) []term {
			row.reset()
			if grounded != nil {
				row.Add(int32(c.ground()), float64(grounded[x]))
			}
			c.linkRow(x, a, image, row)
			return row.terms
		}
	})
	return c
}

// restrict returns Pᵀ times a vector on the finer level.
func (l *level) restrict(fine func(x int32) float32) []float32 {
	coarse := make([]float32, padded(l.size))
	parallel.For(l.size, chunkRows, func(lo, hi int) {
		for x := lo; x < hi; x++ {
			sum := 0.0
			index, values := l.down.row(x)
			for e := 0; e < len(index); e += stride {
				sum += float64(values[e]) * float64(fine(columnOf(index[e])))
			}
			coarse[x] = float32(sum)
		}
	})
	return coarse
}

// linkRow adds row x of −PᵀLP to row, without its diagonal. Image is scratch memory.
func (l *level) linkRow(x int, fine *aggregation, image, row *Sum) {
	image.reset()
	members, shares := l.down.row(x)
	for m := 0; m < len(members) && shares[m] != 0; m += stride {
		member, share, total := columnOf(members[m]), float64(shares[m]), 0.0
		index, values := fine.neighbors(int(member))
		for e := 0; e < len(index) && values[e] != 0; e += stride {
			value := share * float64(values[e])
			image.Add(columnOf(index[e]), value)
			total += value
		}
		image.Add(member, -total)
	}
	for _, t := range image.terms {
		parents, shares := l.up.row(int(t.column))
		for e := 0; e < len(parents) && shares[e] != 0; e += stride {
			if parent := columnOf(parents[e]); int(parent) != x {
				row.Add(parent, t.value*float64(shares[e]))
			}
		}
	}
}

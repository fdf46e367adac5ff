package layout

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
)

const (
	pushes        = 16   // on each point, in each epoch
	repulsion     = 4    // the weight of all of a point's pushes, where its pulls weigh 1 on average
	finalCohesion = 0.12 // c in the last epoch
	momentum      = 0.8
	gathered      = 12 // the epoch by which most neighbours lie near each other
	poolSize      = 1 << 14
	pointChunk    = 1024
)

// A descent moves all points at once, each by the places of the last epoch. So threads do not change the result.
type descent struct {
	points, next, velocity []Point
	row                    []int32 // of each point
	pulls                  *pulls
	// The pushes on a point come from a run of the pool, which is quick to read. Each epoch fills the pool with
	// the next points in a shuffled order.
	shuffle []int
	pool    []Point
	key     random.Key
	epochs  int
}

func newDescent(points []Point, pulls *pulls, key random.Key) *descent {
	n := len(points)
	d := &descent{points: points, next: make([]Point, n), velocity: make([]Point, n), pulls: pulls, key: key}
	for i := range int32(n) {
		d.row = append(d.row, i)
	}
	// In a large map the finest detail is too small to see, and fewer epochs serve: 200 for a million points.
	d.epochs = int(300 * math.Pow(max(1, float64(n)/10_000), -0.088))
	d.shuffle = key.At(0).Stream().Perm(n)
	d.pool = make([]Point, min(n, poolSize)+pushes)
	return d
}

// places returns that of each row.
func (d *descent) places() []Point {
	places := make([]Point, len(d.points))
	for i, p := range d.points {
		places[d.row[i]] = p
	}
	return places
}

// step runs one epoch.
func (d *descent) step(epoch int) {
	if epoch == gathered || epoch == 4*gathered {
		d.renumber()
	}
	progress := float64(epoch) / float64(d.epochs)
	softness := float32(math.Pow(finalCohesion, -progress)) // 1/c
	rate := float32((1 - progress) * (1 - progress))
	runs := len(d.pool) - pushes
	for i := range d.pool {
		d.pool[i] = d.points[d.shuffle[(epoch*runs+i)%len(d.points)]]
	}
	key, strength := d.key.At(uint64(epoch+1)), repulsion*softness/pushes
	parallel.For(len(d.points), pointChunk, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			p, v := d.points[i], &d.velocity[i]
			first := int(uint64(key.At(uint64(i))) >> 32 * uint64(runs) >> 32)
			pulled, stiffness := d.pulled(p, d.pulls.on(i), softness)
			pushed := pushed(p, (*[pushes]Point)(d.pool[first:]), softness)
			// At a rate of 1, this step would take the point to the weighted mean of its neighbours.
			step := rate / max(1/softness, stiffness)
			v.X = momentum*v.X + step*(pulled.X+strength*pushed.X)
			v.Y = momentum*v.Y + step*(pulled.Y+strength*pushed.Y)
			d.next[i] = Point{p.X + v.X, p.Y + v.Y}
		}
	})
	d.points, d.next = d.next, d.points
}

// renumber stores the points along a Z-order curve, so that the neighbours that a point reads are in cache.
func (d *descent) renumber() {
	const bits = 12
	copy(d.next, d.points)
	fit(d.next, 1<<bits-1)
	keys := make([]uint64, len(d.points)) // a place on the curve, and the point's number
	for i, p := range d.next {
		for bit := range bits {
			keys[i] |= (uint64(p.X)>>bit&1 | uint64(p.Y)>>bit&1<<1) << (32 + 2*bit)
		}
		keys[i] |= uint64(i)
	}
	slices.Sort(keys)
	order := make([]int32, len(keys))
	for i, key := range keys {
		order[i] = int32(uint32(key))
	}
	d.points, d.velocity, d.row = inOrder(d.points, order), inOrder(d.velocity, order), inOrder(d.row, order)
	d.pulls = d.pulls.inOrder(order)
}

func inOrder[T any](values []T, order []int32) []T {
	ordered := make([]T, len(order))
	for i, earlier := range order {
		ordered[i] = values[earlier]
	}
	return ordered
}

// pulled returns the force of its neighbours on a point, and the sum of their springs' stiffness.
func (d *descent) pulled(p Point, pulls []pull, softness float32) (force Point, stiffness float32) {
	points := d.points
	for _, pull := range pulls {
		q := points[pull.to]
		x, y := q.X-p.X, q.Y-p.Y
		spring := pull.weight / (softness + 1 + x*x + y*y)
		force.X += spring * x
		force.Y += spring * y
		stiffness += spring
	}
	return force, stiffness
}

// pushed returns the force of some other points on a point.
func pushed(p Point, others *[pushes]Point, softness float32) (force Point) {
	for _, q := range others {
		x, y := p.X-q.X, p.Y-q.Y
		spread := 1 + x*x + y*y
		push := 1 / (spread * (softness + spread))
		force.X += push * x
		force.Y += push * y
	}
	return force
}

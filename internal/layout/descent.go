package layout

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
)

const (
	epochs        = 300
	pushes        = 16   // on each point, in each epoch
	repulsion     = 4    // the weight of all of a point's pushes, where its pulls weigh 1 on average
	finalCohesion = 0.12 // c in the last epoch
	momentum      = 0.8
	pointChunk    = 1024
)

// A descent moves all points at once, each by the places of the last epoch. So threads do not change the result.
type descent struct {
	points, next, velocity []Point
	pulls                  *pulls
	// The pushes on a point come from a run of the points in a shuffled order, which is quick to read.
	shuffle  []int32
	shuffled []Point
	key      random.Key
}

func newDescent(points []Point, pulls *pulls, key random.Key) *descent {
	n := len(points)
	d := &descent{points: points, next: make([]Point, n), velocity: make([]Point, n), pulls: pulls, key: key}
	order := key.At(0).Stream().Perm(n)
	for i := range n + pushes {
		d.shuffle = append(d.shuffle, int32(order[i%n]))
	}
	d.shuffled = make([]Point, len(d.shuffle))
	return d
}

// step runs one epoch.
func (d *descent) step(epoch int) {
	progress := float64(epoch) / epochs
	softness := float32(math.Pow(finalCohesion, -progress)) // 1/c
	rate := float32((1 - progress) * (1 - progress))
	parallel.For(len(d.shuffle), 16*pointChunk, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			d.shuffled[i] = d.points[d.shuffle[i]]
		}
	})
	key, n := d.key.At(uint64(epoch+1)), len(d.points)
	strength := repulsion * softness / pushes
	parallel.For(n, pointChunk, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			p, v := d.points[i], &d.velocity[i]
			first := int(uint64(key.At(uint64(i))) >> 32 * uint64(n) >> 32)
			pulled, stiffness := d.pulled(p, d.pulls.on(i), softness)
			pushed := pushed(p, d.shuffled[first:first+pushes], softness)
			// At a rate of 1, this step would take the point to the weighted mean of its neighbours.
			step := rate / max(1/softness, stiffness)
			v.X = momentum*v.X + step*(pulled.X+strength*pushed.X)
			v.Y = momentum*v.Y + step*(pulled.Y+strength*pushed.Y)
			d.next[i] = Point{p.X + v.X, p.Y + v.Y}
		}
	})
	d.points, d.next = d.next, d.points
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
func pushed(p Point, others []Point, softness float32) (force Point) {
	for _, q := range others {
		x, y := p.X-q.X, p.Y-q.Y
		spread := 1 + x*x + y*y
		push := 1 / (spread * (softness + spread))
		force.X += push * x
		force.Y += push * y
	}
	return force
}

package layout

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair/internal/dense"
)

func mustPlane(t *testing.T, rows dense.Matrix) []Point {
	t.Helper()
	points, err := Plane(t.Context(), rows, Options{})
	if err != nil || len(points) != rows.Rows {
		t.Fatalf("%d points for %d rows, error %v", len(points), rows.Rows, err)
	}
	for _, p := range points {
		inside := p.X >= 0 && p.X <= 1 && p.Y >= 0 && p.Y <= 1
		if !inside {
			t.Fatalf("%v is outside the unit square", p)
		}
	}
	return points
}

// Each cluster lies on an axis of its own, so that no flat projection keeps them all apart.
func TestClustersStayApart(t *testing.T) {
	const n, clusters = 400, 16
	stream := rand.New(rand.NewPCG(1, 2))
	rows := dense.New(n, clusters)
	for i := range n {
		for j := range clusters {
			rows.Set(i, j, float32(0.1*stream.NormFloat64()))
		}
		rows.Row(i)[i%clusters]++
	}
	points := mustPlane(t, rows)
	strays := 0
	for i, p := range points {
		closest := 0
		least := math.Inf(1)
		for j, q := range points {
			spread := math.Hypot(float64(p.X-q.X), float64(p.Y-q.Y))
			if j != i && spread < least {
				closest, least = j, spread
			}
		}
		if closest%clusters != i%clusters {
			strays++
		}
	}
	if strays > n/100 {
		t.Errorf("%d of %d points lie next to another cluster", strays, n)
	}
	if !slices.Equal(points, mustPlane(t, rows)) {
		t.Error("the same rows got other places")
	}
}

func TestFewOrEqualRows(t *testing.T) {
	for _, n := range []int{0, 1, 2, 4, 50} {
		points := mustPlane(t, dense.New(n, 3))
		if n > 1 && points[0] == points[1] {
			t.Errorf("%d equal rows hide one another", n)
		}
	}
}

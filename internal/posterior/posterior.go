// Package posterior turns points under Gaussian noise into a finite graph of groups.
//
// A view x = x̄ + σ·N(0, I) is continuous, but all that it says about its positive pair is
// its posterior over the data, p(i|x) ∝ exp(−‖x − x̄_i‖²/2σ²). So a sample of views, each
// tied to the data by its posterior, is an augmentation graph. docs/noise.md has the
// mathematics. No result depends on the number of threads.
package posterior

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

const (
	// A task takes blockViews views past every panel of panelPoints points.
	blockViews, panelPoints = 96, 192

	// MaxRadius is the most deviations r that a point may lie from the mean. A log-posterior
	// is a difference of terms as large as r², and in float64 it then errs by about 1e-4.
	MaxRadius = 1e6
	// Up to float32Radius, float32 errs by about 1e-3.
	float32Radius = 64
	// farthest clamps a new view's coordinates, which keeps its products finite.
	farthest = 1e20

	// A point is dropped from a posterior if it is less likely than the likeliest by the
	// factor negligible. Below e^invisible it does not even change a float64 sum.
	negligible, invisible = 1e-9, -40
)

// Progress is told the views done and the number of all, from one goroutine at a time.
type Progress = func(done, total int64)

// A Mixture is data with noise: a Gaussian of deviation σ around each of its rows.
type Mixture struct {
	points dense.Matrix
	rows   []int32   // the point that each row is
	copies []float64 // the number of rows that each point is
	sigma  float64
	centre []float64
	// newScorer returns one goroutine's scorer, for so many views at once.
	newScorer func(views int) scorer
}

// A RadiusError reports a point that lies more than MaxRadius deviations from the mean.
type RadiusError struct {
	Point  int
	Radius float64
}

func (e *RadiusError) Error() string {
	return fmt.Sprintf("point %d lies %.3g deviations from the mean", e.Point, e.Radius)
}

// New returns the mixture in which row i is points[rows[i]]. Each point is finite and is
// at least one row. The mixture keeps both arguments, and takes up to twice their memory.
func New(points dense.Matrix, rows []int32, sigma float64) (*Mixture, error) {
	m := &Mixture{points: points, rows: rows, sigma: sigma, centre: make([]float64, points.Cols)}
	for i := range points.Rows {
		for j, value := range points.Row(i) {
			m.centre[j] += float64(value) / float64(points.Rows)
		}
	}
	m.copies = make([]float64, points.Rows)
	for _, point := range rows {
		m.copies[point]++
	}
	offsets := make([]float64, points.Rows)
	scaled := make([]float64, points.Cols)
	var outermost RadiusError
	for i := range offsets {
		m.scale(scaled, points.Row(i))
		square := kernel.Dot(scaled, scaled)
		offsets[i] = math.Log(m.copies[i]) - square/2
		if radius := math.Sqrt(square); radius > outermost.Radius {
			outermost = RadiusError{i, radius}
		}
	}
	switch {
	case outermost.Radius <= float32Radius:
		m.newScorer = scorers[float32](m, offsets)
	case outermost.Radius <= MaxRadius:
		m.newScorer = scorers[float64](m, offsets)
	default:
		return nil, &outermost
	}
	return m, nil
}

// scale writes a point in deviations from the centre.
func (m *Mixture) scale(dst []float64, point []float32) {
	for j, value := range point {
		dst[j] = max(-farthest, min((float64(value)-m.centre[j])/m.sigma, farthest))
	}
}

// A posterior lists the points that a view may have come from, in order.
type posterior struct {
	points  []int32
	masses  []float64 // sum to 1
	dropped float64   // the mass that the other points had
}

// A scorer visits the posterior of each of some scaled views. That of view i
// holds the point kept[i], however unlikely, unless it is −1.
type scorer func(views dense.Matrix64, kept []int32, visit func(i int, p *posterior))

// scorers computes log p(i|x) = xᵀx̄_i + offsets[i] + constant, as one product in T.
func scorers[T kernel.Float](m *Mixture, offsets []float64) func(views int) scorer {
	n, d := m.points.Rows, m.points.Cols
	panels := make([]dense.Of[T], parallel.Chunks(n, panelPoints))
	parallel.For(n, panelPoints, func(lo, hi int) {
		panel := dense.Make[T](d+1, kernel.Lanes*parallel.Chunks(hi-lo, kernel.Lanes))
		column := make([]float64, d+1)
		for i := lo; i < hi; i++ {
			m.scale(column, m.points.Row(i))
			column[d] = offsets[i]
			for j, value := range column {
				panel.Set(j, i-lo, T(value))
			}
		}
		panels[lo/panelPoints] = panel
	})
	return func(most int) scorer {
		codes := dense.Make[T](most, d+1)
		logits := dense.Make[T](most, len(panels)*panelPoints)
		p := &posterior{}
		return func(views dense.Matrix64, kept []int32, visit func(int, *posterior)) {
			codes, logits := codes.RowRange(0, views.Rows), logits.RowRange(0, views.Rows)
			for i := range views.Rows {
				code := codes.Row(i)
				for j, value := range views.Row(i) {
					code[j] = T(value)
				}
				code[d] = 1
			}
			for i, panel := range panels {
				dense.Mul(logits.ColRange(i*panelPoints, i*panelPoints+panel.Cols), codes, panel)
			}
			for i := range views.Rows {
				softmax(p, logits.Row(i)[:n], int(kept[i]))
				visit(i, p)
			}
		}
	}
}

func softmax[T kernel.Float](p *posterior, logits []T, kept int) {
	top := logits[0]
	for _, logit := range logits {
		if logit > top {
			top = logit
		}
	}
	points, masses := p.points[:0], p.masses[:0]
	var total, dropped float64
	for i, logit := range logits {
		logit -= top
		if logit < invisible && i != kept {
			continue
		}
		mass := math.Exp(max(float64(logit), invisible))
		if mass < negligible && i != kept {
			dropped += mass
			continue
		}
		points = append(points, int32(i))
		masses = append(masses, mass)
		total += mass
	}
	scale := 1 / total
	for i := range masses {
		masses[i] *= scale
	}
	*p = posterior{points, masses, dropped / (total + dropped)}
}

// eachPosterior visits the posteriors of count views, those of a block in order and on one
// goroutine. The function write gives a view, scaled, and the point to keep.
func (m *Mixture) eachPosterior(ctx context.Context, count int, progress Progress,
	write func(view int, scaled []float64) (kept int32), visit func(view int, p *posterior),
) error {
	type workspace struct {
		score scorer
		views dense.Matrix64
		kept  [blockViews]int32
	}
	blocks := parallel.Chunks(count, blockViews)
	workspaces := make([]workspace, parallel.Workers(blocks))
	var reporting sync.Mutex
	var done int64
	parallel.Each(blocks, func(worker, block int) {
		if ctx.Err() != nil {
			return
		}
		w, first := &workspaces[worker], block*blockViews
		if w.score == nil {
			w.views = dense.New64(min(blockViews, count), m.points.Cols)
			w.score = m.newScorer(w.views.Rows)
		}
		views := w.views.RowRange(0, min(blockViews, count-first))
		for i := range views.Rows {
			w.kept[i] = write(first+i, views.Row(i))
		}
		w.score(views, w.kept[:], func(i int, p *posterior) { visit(first+i, p) })
		reporting.Lock()
		defer reporting.Unlock()
		done += int64(views.Rows)
		progress(done, int64(count))
	})
	return ctx.Err()
}

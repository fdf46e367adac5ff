package subspace

import (
	"context"
	"math"
	"sync"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// rowChunk is the number of rows in one task of a pass over the block.
const rowChunk = 2048

// A space owns the tall block X and does all the work that grows with the operator's
// size. The driver sees only matrices as small as the block is wide. Among ranks, each has
// some rows of X, and those matrices are sums over all.
type space struct {
	ctx      context.Context
	world    *ranks.World
	rows     ranks.Split
	operator Operator
	block    dense.Matrix // with zero columns past width, up to whole panels
	width    int
	lanes    int // of a panel
	workers  []Worker
}

func newSpace(ctx context.Context, world *ranks.World, operator Operator, wanted int) *space {
	rows := ranks.Held(world, operator.Size())
	width := Width(rows.Total(), wanted)
	lanes := kernel.Lanes
	if width <= kernel.NarrowLanes {
		lanes = kernel.NarrowLanes
	}
	panels := parallel.Chunks(width, lanes)
	return &space{
		ctx: ctx, world: world, rows: rows, operator: operator, width: width, lanes: lanes,
		block:   dense.New(operator.Size(), panels*lanes),
		workers: make([]Worker, panels),
	}
}

func (s *space) vectors() dense.Matrix { return s.block.ColRange(0, s.width) }

// isWhole reports whether the block is as wide as the operator.
func (s *space) isWhole() bool { return s.width == s.rows.Total() }

func (s *space) firstRow() int { return s.rows[s.world.Rank()] }

// sum adds up a contiguous matrix over the ranks.
func (s *space) sum(m dense.Matrix64) dense.Matrix64 {
	ranks.Sum(s.world, m.Data)
	return m
}

// combine is Combine for the block's rows, with the squared lengths of whole columns.
func (s *space) combine(out, x kernel.Panel, factors *[3]kernel.Row) []float64 {
	return ranks.Sum(s.world, Combine(out, x, x, s.block.Rows, factors))
}

func (s *space) panels() int { return len(s.workers) }

// columns returns the range of a panel's columns.
func (s *space) columns(panel int) (lo, hi int) {
	return panel * s.lanes, min(s.width, (panel+1)*s.lanes)
}

func (s *space) worker(i int) Worker {
	if s.workers[i] == nil {
		s.workers[i] = s.operator.NewWorker(s.lanes)
	}
	return s.workers[i]
}

// eachPanel calls do for the panels from first on, the last one first because it has
// the most work. It does nothing more once the context is done.
func (s *space) eachPanel(first int, do func(w Worker, panel int, x kernel.Panel)) {
	count := s.panels() - first
	run := func(worker, task int) {
		if s.ctx.Err() != nil {
			return
		}
		panel := first + count - 1 - task
		do(s.worker(worker), panel, dense.Panel(s.block, panel*s.lanes))
	}
	if s.operator.SideBySide() {
		parallel.Each(count, run)
		return
	}
	for task := range count {
		run(0, task)
	}
}

// setIdentity sets X = I, in a space as wide as the operator.
func (s *space) setIdentity() {
	for i := range s.block.Rows {
		s.block.Set(i, s.firstRow()+i, 1)
	}
}

// randomize fills the columns from first on with noise, of length 1 to within a part in
// √n. An entry is one of 256 evenly spaced values, so one hash serves eight.
func (s *space) randomize(key random.Key, first int) {
	var levels [256]float32
	for i := range levels {
		levels[i] = float32((float64(i) - 127.5) * math.Sqrt(12/(65535*float64(s.rows.Total()))))
	}
	parallel.ForNear(s.block.Rows, rowChunk, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			rowKey := key.At(uint64(s.firstRow() + i))
			for row := s.block.Row(i)[first:s.width]; len(row) > 0; row = row[min(8, len(row)):] {
				bits := rowKey.At(uint64(len(row)))
				for j := range row[:min(8, len(row))] {
					row[j] = levels[uint8(bits)]
					bits >>= 8
				}
			}
		}
	})
}

// bulk returns the mean and the standard deviation of the eigenvalues, as the first
// panel of a random block sees them.
func (s *space) bulk() (mean, deviation float64) {
	x := dense.Panel(s.block, 0)
	image := s.worker(0).Apply(x)
	products := s.sum(dense.Gram(dense.OfPanel(x, s.block.Rows), dense.OfPanel(image, s.block.Rows)))
	for lane := range s.lanes {
		mean += products.At(lane, lane) / float64(s.lanes)
	}
	variance := 0.0
	for _, square := range s.combine(image, x, &[3]kernel.Row{0: kernel.Fill(-mean), 2: kernel.Fill(1)}) {
		variance += square / float64(s.lanes)
	}
	return mean, math.Sqrt(variance)
}

// filter runs each panel through its recurrence, if it has one, and reports the degree.
func (s *space) filter(recurrences []recurrence, done func(degree int)) {
	var reporting sync.Mutex
	s.eachPanel(0, func(w Worker, panel int, x kernel.Panel) {
		r := recurrences[panel]
		switch {
		case r.degree() == 0:
			return
		case r.outer == nil:
			w.Filter(x, r.inner)
		default:
			s.filterNested(w, panel, r)
		}
		reporting.Lock()
		defer reporting.Unlock()
		done(r.degree())
	})
}

// filterNested runs the outer recurrence on the panel's columns that are not locked. The
// locked ones stay as they are, since other workers may be reading them.
func (s *space) filterNested(w Worker, panel int, r recurrence) {
	n, locked := s.block.Rows, s.block.ColRange(0, r.locked)
	lo, hi := s.columns(panel)
	free := s.block.ColRange(max(lo, r.locked), hi)
	current, previous := dense.New(n, s.lanes), dense.New(n, s.lanes)
	image := dense.New(n, s.lanes)
	current.ColRange(0, free.Cols).CopyFrom(free)
	for _, step := range r.outer {
		copy(image.Data, current.Data)
		w.Filter(dense.Panel(image, 0), r.inner)
		overlaps := dense.Convert[float32](s.sum(dense.Gram(locked, image)))
		factors := [3]kernel.Row{kernel.Fill(step.Gain), kernel.Fill(-step.Gain), kernel.Fill(step.Old)}
		parallel.For(n, rowChunk, func(lo, hi int) {
			along := dense.New(hi-lo, s.lanes)
			dense.Mul(along, locked.RowRange(lo, hi), overlaps)
			out := dense.Panel(previous, 0).From(lo)
			filtered := dense.Panel(image, 0).From(lo)
			kernel.Combine(out, filtered, dense.Panel(along, 0), hi-lo, &factors, new(kernel.Row))
		})
		current, previous = previous, current
	}
	free.CopyFrom(current.ColRange(0, free.Cols))
}

// gram returns XᵀX.
func (s *space) gram() dense.Matrix64 { return s.sum(dense.SymmetricGram(s.vectors(), s.vectors())) }

// project fills the lower triangle of h with XᵀAX, in the rows of the panels from
// first on. It holds one panel of AX at a time.
func (s *space) project(h dense.Matrix64, first int) {
	s.eachPanel(first, func(w Worker, panel int, x kernel.Panel) {
		lo, hi := s.columns(panel)
		image := dense.OfPanel(w.Apply(x), s.block.Rows).ColRange(0, hi-lo)
		h.RowRange(lo, hi).ColRange(0, hi).CopyFrom(s.sum(dense.Gram(image, s.block.ColRange(0, hi))))
	})
}

// rotate sets X ← X·C.
func (s *space) rotate(c dense.Matrix64) { dense.Transform(s.vectors(), dense.Convert[float32](c)) }

// residuals returns ‖A·x_j − values[j]·x_j‖ for each column j.
func (s *space) residuals(values []float64) []float64 {
	norms := make([]float64, s.width)
	s.eachPanel(0, func(w Worker, panel int, x kernel.Panel) {
		lo, hi := s.columns(panel)
		factors := [3]kernel.Row{2: kernel.Fill(1)}
		for lane, value := range values[lo:hi] {
			factors[0][lane] = float32(-value)
		}
		image := w.Apply(x)
		for lane, square := range s.combine(image, x, &factors)[:hi-lo] {
			norms[lo+lane] = math.Sqrt(square)
		}
	})
	return norms
}

// Combine is kernel.Combine on all cores. It returns the squared length of each column.
func Combine(out, x, y kernel.Panel, rows int, factors *[3]kernel.Row) []float64 {
	return parallel.Sum(rows, 4*rowChunk, out.Lanes(), func(lo, hi int, sums []float64) {
		squares := new(kernel.Row)
		for ; lo < hi; lo += rowChunk {
			kernel.Combine(out.From(lo), x.From(lo), y.From(lo), min(rowChunk, hi-lo), factors, squares)
			for lane, square := range squares[:len(sums)] {
				sums[lane] += float64(square)
			}
		}
	})
}

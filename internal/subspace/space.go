package subspace

import (
	"context"
	"math"
	"sync"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
)

// rowChunk is one task's share of a pass over the block.
const rowChunk = 2048

// A space owns the tall block X and does all the work that grows with the operator's
// size. The driver sees only matrices as small as the block is wide.
type space struct {
	ctx      context.Context
	operator Operator
	block    dense.Matrix // with zero columns past width, up to whole panels
	width    int
	workers  []Worker
}

func newSpace(ctx context.Context, operator Operator, width int) *space {
	panels := parallel.Chunks(width, kernel.Lanes)
	return &space{
		ctx: ctx, operator: operator, width: width,
		block:   dense.New(operator.Size(), panels*kernel.Lanes),
		workers: make([]Worker, panels),
	}
}

func (s *space) vectors() dense.Matrix { return s.block.ColRange(0, s.width) }

// columns returns the range of a panel's columns.
func (s *space) columns(panel int) (lo, hi int) {
	return panel * kernel.Lanes, min(s.width, (panel+1)*kernel.Lanes)
}

// eachPanel calls do for the panels from first on, the last one first because it has
// the most work. It does nothing more once the context is done.
func (s *space) eachPanel(first int, do func(w Worker, panel int, x kernel.Panel)) {
	count := len(s.workers) - first
	run := func(worker, task int) {
		if s.ctx.Err() != nil {
			return
		}
		if s.workers[worker] == nil {
			s.workers[worker] = s.operator.NewWorker()
		}
		panel := first + count - 1 - task
		do(s.workers[worker], panel, dense.Panel(s.block, panel*kernel.Lanes))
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
	for i := range s.width {
		s.block.Set(i, i, 1)
	}
}

// randomize fills the columns from first on with uniform noise, of length about 1.
func (s *space) randomize(key random.Key, first int) {
	scale := float32(math.Sqrt(3/float64(s.block.Rows)) / (1 << 15))
	parallel.For(s.block.Rows, rowChunk, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			rowKey, bits := key.At(uint64(i)), random.Key(0)
			for j, row := 0, s.block.Row(i)[first:s.width]; j < len(row); j++ {
				if j%4 == 0 {
					bits = rowKey.At(uint64(j))
				}
				row[j] = scale * float32(int16(bits))
				bits >>= 16
			}
		}
	})
}

// filter runs each panel through its recurrence, if it has one, and reports it.
func (s *space) filter(recurrences [][]Step, done func(steps int)) {
	var reporting sync.Mutex
	s.eachPanel(0, func(w Worker, panel int, x kernel.Panel) {
		if steps := recurrences[panel]; len(steps) > 0 {
			w.Filter(x, steps)
			reporting.Lock()
			defer reporting.Unlock()
			done(len(steps))
		}
	})
}

// gram returns XᵀX.
func (s *space) gram() dense.Matrix64 { return dense.SymmetricGram(s.vectors(), s.vectors()) }

// project fills the lower triangle of h with XᵀAX, in the rows of the panels from
// first on. It holds one panel of AX at a time.
func (s *space) project(h dense.Matrix64, first int) {
	s.eachPanel(first, func(w Worker, panel int, x kernel.Panel) {
		lo, hi := s.columns(panel)
		image := dense.OfPanel(w.Apply(x), s.block.Rows).ColRange(0, hi-lo)
		h.RowRange(lo, hi).ColRange(0, hi).CopyFrom(dense.Gram(image, s.block.ColRange(0, hi)))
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
		for lane, square := range Combine(image, x, x, s.block.Rows, &factors)[:hi-lo] {
			norms[lo+lane] = math.Sqrt(square)
		}
	})
	return norms
}

// Combine is kernel.Combine on all cores. It returns the squared length of each column.
func Combine(out, x, y kernel.Panel, rows int, factors *[3]kernel.Row) []float64 {
	return parallel.Sum(rows, 4*rowChunk, kernel.Lanes, func(lo, hi int, sums []float64) {
		squares := new(kernel.Row)
		for ; lo < hi; lo += rowChunk {
			kernel.Combine(out.From(lo), x.From(lo), y.From(lo), min(rowChunk, hi-lo), factors, squares)
			for lane, square := range squares {
				sums[lane] += float64(square)
			}
		}
	})
}

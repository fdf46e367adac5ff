package kernel

import "unsafe"

// Picked is a sparse vector, whose entries pick rows of a dense matrix.
type Picked struct {
	Starts []int32 // where each entry's row starts in the matrix; not checked
	Values []float32
}

// pickedFunc takes the entries in fours, and then the rest.
type pickedFunc func(x, matrix *float32, starts *int32, values *float32, fours, rest int)

// Sum sets x = Σ value·row. The length of x is that of a row, a multiple of NarrowLanes.
func (p Picked) Sum(x, matrix []float32) {
	p.run(x, matrix, active.wide.sumPicked, active.narrow.sumPicked)
}

// Add adds value·x to each row. The length of x is that of a row, a multiple of NarrowLanes.
func (p Picked) Add(matrix, x []float32) {
	p.run(x, matrix, active.wide.addPicked, active.narrow.addPicked)
}

func (p Picked) run(x, matrix []float32, wide, narrow pickedFunc) {
	count := len(p.Starts)
	starts, values := unsafe.SliceData(p.Starts), unsafe.SliceData(p.Values[:count])
	first := 0
	for ; first+Lanes <= len(x); first += Lanes {
		wide(&x[first], &matrix[first], starts, values, count/4, count%4)
	}
	if first < len(x) {
		narrow(&x[first:][:NarrowLanes][0], &matrix[first], starts, values, count/4, count%4)
	}
}

func (w plainWidth) sumPicked(x, matrix *float32, starts *int32, values *float32, fours, rest int) {
	sum := w.row(x, 0)
	clear(sum)
	for i, start := range unsafe.Slice(starts, 4*fours+rest) {
		for lane, entry := range w.row(matrix, 4*int(start)) {
			sum[lane] += *offset(values, 4*i) * entry
		}
	}
}

func (w plainWidth) addPicked(x, matrix *float32, starts *int32, values *float32, fours, rest int) {
	for i, start := range unsafe.Slice(starts, 4*fours+rest) {
		row := w.row(matrix, 4*int(start))
		for lane, entry := range w.row(x, 0) {
			row[lane] += *offset(values, 4*i) * entry
		}
	}
}

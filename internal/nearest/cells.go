package nearest

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// A partition puts each row in the cell of its nearest k-means centre, its home.
//
// A row q first searches its home, which gives it a squared radius r². It then visits
// each cell whose centre c is nearly as close as its home's:
//
//	|q − c|² ≤ |q − home|² + reach·r²
//
// So a row deep inside a cell visits few others and one near a border many, and one
// number, the reach, trades time for recall.
type partition struct {
	rows    dense.Matrix
	centres *Index
	cells   []*Index // each with its own frame, which keeps the screen sharp in a tight cluster
	home    []int32
}

// newPartition makes about 2√n cells, or fewer if they would not hold several times count
// rows. It costs about n·d multiplications for each cell.
func newPartition(ctx context.Context, rows dense.Matrix, count int, stream *rand.Rand) (*partition, error) {
	cellCount := max(1, min(int(2*math.Sqrt(float64(rows.Rows))), rows.Rows/(8*count)))
	centres, err := kmeans(ctx, rows, cellCount, stream)
	if err != nil {
		return nil, err
	}
	p := &partition{rows: rows, centres: newFlatIndex(centres, nil), cells: make([]*Index, cellCount)}
	nearest, err := NewIndex(centres).QueryAll(ctx, rows, 1, nil)
	if err != nil {
		return nil, err
	}
	p.home = nearest.Index
	members := groupBy(p.home, cellCount)
	parallel.Each(cellCount, func(_, cell int) {
		p.cells[cell] = newIndex(gather(rows, members[cell]), members[cell])
	})
	return p, nil
}

func (p *partition) homeCell(row int32) *Index {
	return p.cells[p.home[row]]
}

// searchesFor starts the searches of these rows.
func (p *partition) searchesFor(ids []int32, count int) []*search {
	return newSearches(len(ids), count, func(i int) ([]float32, int32) { return p.rows.Row(int(ids[i])), ids[i] })
}

// centreDistance returns the squared distance from a search's query to the centre of a row's home.
func (p *partition) centreDistance(s *search, row int32) float64 {
	return squaredDistance(s.query, p.centres.rows.Row(int(p.home[row])))
}

// visitors returns, for each cell, the searches that reach it from another. They have
// scanned their homes and nothing else. The reach is positive.
func (p *partition) visitors(w *workspace, searches []*search, reach float64) [][]*search {
	floors := make([]float32, len(searches))
	limits := make([]float64, len(searches))
	blurred := make([]bool, len(searches)) // whether the screen alone would let in cells far past the limit
	for i, s := range searches {
		limits[i] = p.centreDistance(s, s.self) + reach*s.radius()
		floors[i] = p.centres.frame.floor(limits[i])
		blurred[i] = p.centres.frame.blur(s.query) > limits[i]
	}
	visitors := make([][]*search, len(p.cells))
	codes := p.centres.encode(w, searches)
	for block := range p.centres.panels {
		scores := p.centres.score(w, codes, block)
		for i, s := range searches {
			row := scores.Row(i)
			for j := nextAbove(row, 0, floors[i]); j < len(row); j = nextAbove(row, j+1, floors[i]) {
				cell := block*blockSize + j
				tooFar := blurred[i] && squaredDistance(s.query, p.centres.rows.Row(cell)) > limits[i]
				if cell != int(p.home[s.self]) && !tooFar {
					visitors[cell] = append(visitors[cell], s)
				}
			}
		}
	}
	return visitors
}

// maxBatch bounds the rows that search together. The more there are, the more of them
// share each visit's product.
const maxBatch = 4 * blockSize

// search returns the count nearest rows that each row finds within reach.
func (p *partition) search(ctx context.Context, count int, reach float64, progress Progress) (Neighbors, error) {
	all := make([]int32, p.rows.Rows)
	for i := range all {
		all[i] = int32(i)
	}
	return (&Cells{p, count}).Search(ctx, all, reach, progress)
}

package kernel

import "unsafe"

// Float is an element type of the dense kernels.
type Float interface{ float32 | float64 }

// A tile computes a small block of a product, of a shape of its own:
//
//	C[i][j] = Σ_{p<depth} A[i][p]·B[p][j], plus the old C[i][j] if keep is not 0
//
// with C[i][j] at c + i·cRow, A[i][p] at a + i·aRow + p·aStep and B[p][j] at
// b + p·bRow, the entries of a row of B or C side by side.
type tile[T Float] func(c, a, b *T, cRow, aRow, aStep, bRow, depth, keep int)

// A tileSet has tiles 1, 2, … times lanes wide: tall ones of rows rows, flat ones of one.
type tileSet[T Float] struct {
	rows, lanes int
	tall, flat  []tile[T]
	rest        *tileSet[T] // for the columns that are left over; may be nil
}

// Product describes C = A·B, or C += A·B with Keep. C is Rows × Cols and row-major,
// as is B; A[i][p] is A[i·ARow + p·AStep], so A may be a transposed matrix.
type Product[T Float] struct {
	C, A, B                 []T
	CRow, ARow, AStep, BRow int
	Rows, Cols, Depth       int // all positive
	Keep                    bool
}

// Run computes the product, one strip of B's columns at a time. It is fast while a
// strip and all of A stay in cache.
func (p *Product[T]) Run() {
	_ = p.C[(p.Rows-1)*p.CRow+p.Cols-1]
	_ = p.A[(p.Rows-1)*p.ARow+(p.Depth-1)*p.AStep]
	_ = p.B[(p.Depth-1)*p.BRow+p.Cols-1]
	set, ok := any(&active.tiles32).(*tileSet[T])
	if !ok {
		set = any(&active.tiles64).(*tileSet[T])
	}
	column := 0
	for ; set != nil; set = set.rest {
		for left := (p.Cols - column) / set.lanes; left > 0; {
			width := min(left, len(set.tall))
			if left == width+1 && width > 2 {
				width-- // two middling strips beat a wide one and a narrow one
			}
			p.strip(column, set.rows, set.tall[width-1], set.flat[width-1])
			column += width * set.lanes
			left -= width
		}
	}
	for ; column < p.Cols; column++ {
		p.strip(column, 4, tile4x1[T], tile1x1[T])
	}
}

func (p *Product[T]) strip(column, rows int, tall, flat tile[T]) {
	size, keep := int(unsafe.Sizeof(T(0))), 0
	if p.Keep {
		keep = 1
	}
	for i := 0; i < p.Rows; i += rows {
		if i+rows > p.Rows {
			tall, rows = flat, 1
		}
		tall(&p.C[i*p.CRow+column], &p.A[i*p.ARow], &p.B[column],
			p.CRow*size, p.ARow*size, p.AStep*size, p.BRow*size, p.Depth, keep)
	}
}

func plainTiles[T Float]() tileSet[T] {
	return tileSet[T]{rows: 4, lanes: 1, tall: []tile[T]{tile4x1[T]}, flat: []tile[T]{tile1x1[T]}}
}

// offset returns the pointer that lies some bytes after p.
func offset[T any](p *T, bytes int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(p), bytes))
}

func tile1x1[T Float](c, a, b *T, _, _, aStep, bRow, depth, keep int) {
	var sum T
	for p := range depth {
		sum += *offset(a, p*aStep) * *offset(b, p*bRow)
	}
	settle(c, sum, keep)
}

func tile4x1[T Float](c, a, b *T, cRow, aRow, aStep, bRow, depth, keep int) {
	var s0, s1, s2, s3 T
	for p := range depth {
		column, factor := offset(a, p*aStep), *offset(b, p*bRow)
		s0 += *column * factor
		s1 += *offset(column, aRow) * factor
		s2 += *offset(column, 2*aRow) * factor
		s3 += *offset(column, 3*aRow) * factor
	}
	for i, sum := range [...]T{s0, s1, s2, s3} {
		settle(offset(c, i*cRow), sum, keep)
	}
}

func settle[T Float](c *T, sum T, keep int) {
	if keep != 0 {
		sum += *c
	}
	*c = sum
}

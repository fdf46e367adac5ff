package kernel

// neural lists one path's kernels for neural networks.
type neural struct {
	strips     []strip
	activate   func(floor float32, out, x *float32, outGap, xGap, rows, runs int, factors *Factors)
	moments    func(x *float32, xGap, rows, runs int, origin *float32, totals *Totals)
	gate       func(floor float32, d, x *float32, dGap, xGap, rows, runs int, factors *Factors, totals *Totals)
	blend      func(out, d, x *float32, outGap, dGap, xGap, rows, runs int, factors *Factors)
	accumulate func(factor float32, out, x *float32, outGap, xGap, rows, runs int)
	adam       func(weights, gradients, first, second *float32, runs int, step *Adam, squares *Row)
	momentum   func(weights, gradients, velocity *float32, runs int, step *Momentum, squares *Row)

	pairUp                       func(out, low, high *float32, outGap, lowGap, highGap, rows, runs int)
	pairStrips, nativePairStrips []strip
}

var plainNeural = neural{
	strips:     []strip{{Lanes, []patch{{1, patchPlain}}}},
	activate:   activatePlain,
	moments:    momentsPlain,
	gate:       gatePlain,
	blend:      blendPlain,
	accumulate: accumulatePlain,
	adam:       adamPlain,
	momentum:   momentumPlain,
	pairUp:     pairUpPlain,
	pairStrips: plainPairStrips,
}

// Offsets are one into A and one into another operand, both counted in entries.
type Offsets struct{ A, Other uint32 }

// A Contraction is a matrix product whose entries are found through two tables:
//
//	C[row.Other + j] = Σ_{term in Terms} A[row.A + term.A] · B[term.Other + j]
//
// for each row in Rows and each column j. With pixels in one table and a window's taps in
// the other it is a convolution, or either of its gradients, and no patch is ever copied.
// In each table both offsets ascend.
type Contraction struct {
	Rows, Terms []Offsets
	BFloat16    bool // the entries of A and B are pairs of bfloat16, made by PairBFloat16
}

func (t Contraction) strips() []strip {
	switch {
	case !t.BFloat16:
		return active.neural.strips
	case HasBFloat16():
		return active.neural.nativePairStrips
	}
	return active.neural.pairStrips
}

// StripWidth is the most columns that a contraction works on at a time.
const StripWidth = 64

// blockEntries is how much of B is used for all rows before the next: it stays in the L1 cache.
const blockEntries = 4096

// A strip has the patches of one width, the tallest first and the last of one row.
type strip struct {
	columns int
	patches []patch
}

// A patch computes some rows of a contraction, over 4·fours + rest terms, and adds the old
// C if keep is not 0.
type patch struct {
	rows int
	run  func(c, a, b *float32, rows, terms *Offsets, fours, rest, keep int)
}

// Run computes the first columns columns, a multiple of Lanes up to StripWidth. With keep it
// adds them to C. A row's result does not depend on the other rows.
func (t Contraction) Run(c, a, b []float32, columns int, keep bool) {
	lastRow := t.Rows[len(t.Rows)-1]
	_ = c[int(lastRow.Other)+columns-1]
	if len(t.Terms) == 0 {
		for i := 0; i < len(t.Rows) && !keep; i++ {
			clear(c[t.Rows[i].Other:][:columns])
		}
		return
	}
	lastTerm := t.Terms[len(t.Terms)-1]
	_, _ = a[lastRow.A+lastTerm.A], b[int(lastTerm.Other)+columns-1]

	blocks := (len(t.Terms)*columns + blockEntries - 1) / blockEntries
	depth := ((len(t.Terms)+blocks-1)/blocks + 3) &^ 3
	for first := 0; first < len(t.Terms); first += depth {
		terms := t.Terms[first:min(first+depth, len(t.Terms))]
		fours, rest := len(terms)/4, len(terms)%4
		adding := 0
		if keep || first > 0 {
			adding = 1
		}
		column := 0
		for _, s := range t.strips() {
			for ; column+s.columns <= columns; column += s.columns {
				row := 0
				for _, p := range s.patches {
					for ; row+p.rows <= len(t.Rows); row += p.rows {
						p.run(&c[column], &a[0], &b[column], &t.Rows[row], &terms[0], fours, rest, adding)
					}
				}
			}
		}
	}
}

func patchPlain(c, a, b *float32, row, terms *Offsets, fours, rest, keep int) {
	var sums Row
	for p := range 4*fours + rest {
		term := offset(terms, 8*p)
		factor := *offset(a, 4*int(row.A+term.A))
		for j, value := range rowAt(b, 4*int(term.Other)) {
			sums[j] += factor * value
		}
	}
	settleRow(rowAt(c, 4*int(row.Other)), &sums, keep)
}

func settleRow(result, sums *Row, keep int) {
	for j, sum := range sums {
		settle(&result[j], sum, keep)
	}
}

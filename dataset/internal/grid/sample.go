package grid

// SampleRows is the number of first rows from which a file's layout is judged.
const SampleRows = 200

// TakeSample fills Sample for a format that left it empty. The cursor gives those rows again.
func (g *Grid) TakeSample() {
	const maxCells = 1 << 20
	if _, divides := g.Cursor.(Divider); divides || g.Sample != nil {
		return
	}
	r := &replay{Cursor: g.Cursor}
	for cells := 0; len(g.Sample) < SampleRows && cells < maxCells; cells += g.Len() {
		if r.end = g.Next(); r.end != nil {
			break
		}
		g.Sample = append(g.Sample, g.cells())
		r.lines = append(r.lines, g.Line())
	}
	r.rows = g.Sample
	g.Cursor = r
}

// cells returns those of the current row.
func (g *Grid) cells() []string {
	cells := make([]string, g.Len())
	for i := range cells {
		cells[i] = g.Text(i)
	}
	return cells
}

// replay is a cursor that gives some rows that were read ahead, and then the rest.
type replay struct {
	Cursor
	rows  [][]string
	lines []int
	end   error // what ended the reading ahead, if anything
	given int   // rows so far
}

func (r *replay) replaying() bool { return 0 < r.given && r.given <= len(r.rows) }

func (r *replay) Next() error {
	r.given++
	switch {
	case r.replaying():
		return nil
	case r.end != nil:
		return r.end
	}
	return r.Cursor.Next()
}

func (r *replay) Len() int {
	if r.replaying() {
		return len(r.rows[r.given-1])
	}
	return r.Cursor.Len()
}

func (r *replay) Line() int {
	if r.replaying() {
		return r.lines[r.given-1]
	}
	return r.Cursor.Line()
}

func (r *replay) Text(column int) string {
	if r.replaying() {
		return r.rows[r.given-1][column]
	}
	return r.Cursor.Text(column)
}

func (r *replay) Number(column int) (float64, bool) {
	if r.replaying() {
		return 0, false
	}
	return r.Cursor.Number(column)
}

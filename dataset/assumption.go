package dataset

import "github.com/eigenpair/eigenpair/dataset/internal/grid"

// Assumption says how a file is read. A column without a name has the empty one.
type Assumption struct {
	File   string `json:"file"`
	Text   string `json:"text"`   // all of it in one line, for people
	Layout Layout `json:"layout"` // empty for the reader's usual one
	ID     string `json:"id"`     // the column that names the rows, if any does
	// Columns are those of a pair's ids and weight, of the message, or of the labels.
	Columns []string `json:"columns"`
}

// assumed returns the option Assumed as a grid calls it, or nil.
func (o Options) assumed() func(*grid.Grid, string) {
	if o.Assumed == nil {
		return nil
	}
	return func(g *grid.Grid, line string) {
		found := g.Found
		found.Names = g.Names
		a := Assumption{File: g.Name, Text: line, Layout: Layout(g.Layout), ID: found.Name(found.ID)}
		a.Columns = make([]string, len(found.Columns))
		for i, column := range found.Columns {
			a.Columns[i] = found.Name(column)
		}
		o.Assumed(a)
	}
}

package eigenpair

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// maxItems keeps a row's address within the sparse kernel's 32-bit index.
const maxItems = 500_000_000

func (p *Pairs) entries() graph.Entries {
	return graph.Entries{Row: p.First, Col: p.Second, Weights: p.Weights}
}

func (g *Groups) entries() graph.Entries {
	return graph.Entries{Row: g.Group, Col: g.Item, Weights: g.Weights}
}

func (p *Pairs) validate() error {
	if err := validateEntries(p.entries(), len(p.IDs), len(p.IDs)); err != nil {
		return err
	}
	return validateIDs(p.IDs, p.First, p.Second)
}

func (g *Groups) validate() error {
	if !slices.Contains([]Kind{"", KindGroups, KindBaskets, KindText}, g.Kind) {
		return badInput("groups cannot be of kind %q", g.Kind)
	}
	if err := validateEntries(g.entries(), len(g.GroupIDs), len(g.ItemIDs)); err != nil {
		return err
	}
	if err := validateIDs(g.GroupIDs, g.Group); err != nil {
		return err
	}
	return validateIDs(g.ItemIDs, g.Item)
}

func (t *Table) validate() error {
	width := len(t.Columns)
	if len(t.IDs) == 0 || width == 0 || len(t.Values) != len(t.IDs)*width {
		return badInput("a table of %d rows and %d columns cannot hold %d values", len(t.IDs), width, len(t.Values))
	}
	for i, id := range t.IDs {
		for j, cell := range t.Values[i*width:][:width] {
			value, column := float64(cell), &t.Columns[j]
			if math.IsInf(value, 0) {
				return badInput("row %q, column %q: the value is not finite", id, column.Name)
			}
			if column.Categories != nil && !math.IsNaN(value) && (value < 0 || value >= float64(len(column.Categories)) || value != math.Floor(value)) {
				return badInput("row %q, column %q: %g is not the index of a category", id, column.Name, value)
			}
		}
	}
	return validateIDs(t.IDs)
}

func validateEntries(e graph.Entries, rows, cols int) error {
	switch {
	case len(e.Row) != len(e.Col) || e.Weights != nil && len(e.Weights) != len(e.Row):
		return badInput("the lists differ in length: %d and %d indices, %d weights", len(e.Row), len(e.Col), len(e.Weights))
	case len(e.Row) == 0:
		return badInput("there are no pairs")
	}
	for i, row := range e.Row {
		if uint(row) >= uint(rows) || uint(e.Col[i]) >= uint(cols) {
			return badInput("entry %d has indices %d and %d, but there are %d and %d ids", i, row, e.Col[i], rows, cols)
		}
	}
	for i, weight := range e.Weights {
		if !(weight > 0 && weight <= math.MaxFloat32) {
			return badInput("entry %d has weight %g; a weight must be positive and finite", i, weight)
		}
	}
	return nil
}

// validateIDs checks that the ids are distinct and, if lists are given, that each is in one.
func validateIDs(ids []string, lists ...[]int32) error {
	if len(ids) > maxItems {
		return badInput("%d ids are more than the limit of %d", len(ids), maxItems)
	}
	var table ident.Table
	for i, number := range table.AddAll(make([]int32, 0, len(ids)), ids) {
		if int(number) != i {
			return badInput("the id %q is listed twice", ids[i])
		}
	}
	if lists == nil {
		return nil
	}
	used := make([]bool, len(ids))
	for _, list := range lists {
		for _, index := range list {
			used[index] = true
		}
	}
	if unused := slices.Index(used, false); unused >= 0 {
		return badInput("the id %q is in no pair", ids[unused])
	}
	return nil
}

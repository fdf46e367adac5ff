package eigenpair

import (
	"slices"
	"strconv"

	"github.com/eigenpair/eigenpair/internal/augment"
	"github.com/eigenpair/eigenpair/internal/columns"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

func validateInput(input Input) error {
	if input == nil {
		return fault.Errorf("there is no input")
	}
	return input.validate()
}

func (p *Pairs) entries() graph.Entries {
	return graph.Entries{Row: p.First, Col: p.Second, Weights: p.Weights}
}

func (p *Pairs) validate() error {
	if err := spectral.ValidateEntries(p.entries(), len(p.IDs), len(p.IDs)); err != nil {
		return err
	}
	return spectral.ValidateIDs(p.IDs, p.First, p.Second)
}

func (g *Groups) entries() graph.Entries {
	return graph.Entries{Row: g.Group, Col: g.Item, Weights: g.Weights}
}

func (g *Groups) validate() error {
	if !slices.Contains([]Kind{"", KindGroups, KindBaskets, KindText}, g.Kind) {
		return fault.Errorf("groups cannot be of kind %q", g.Kind)
	}
	if err := spectral.ValidateEntries(g.entries(), len(g.GroupIDs), len(g.ItemIDs)); err != nil {
		return err
	}
	if err := g.validateTimes(); err != nil {
		return err
	}
	if err := spectral.ValidateIDs(g.GroupIDs, g.Group); err != nil {
		return err
	}
	return spectral.ValidateIDs(g.ItemIDs, g.Item)
}

// plain returns the table as the internal packages take it.
func (t *Table) plain() columns.Table {
	plain := columns.Table{IDs: t.IDs, Columns: make([]columns.Column, len(t.Columns)), Cells: t.Values}
	for j, column := range t.Columns {
		plain.Columns[j] = columns.Column(column)
	}
	return plain
}

func (t *Table) validate() error {
	if err := t.plain().Validate(); err != nil {
		return err
	}
	return spectral.ValidateIDs(t.IDs)
}

func (s Shape) size() int { return s.Height * s.Width * s.Channels }

func (s Shape) valid() bool {
	sidesFit := min(s.Height, s.Width) >= 1 && max(s.Height, s.Width) <= augment.MaxSide
	return sidesFit && (s.Channels == 1 || s.Channels == 3)
}

// require refuses images of another shape than a model's.
func (s Shape) require(images *Images) error {
	if images.Shape != s {
		return fault.Errorf("the model takes images of %v, and these are of %v", s, images.Shape)
	}
	return nil
}

// plain returns the images as rows of numbers from 0 to 1.
func (m *Images) plain() columns.Table {
	table := columns.Table{IDs: m.IDs, Columns: make([]columns.Column, m.size()), Cells: make([]float32, len(m.Pixels))}
	for j := range table.Columns {
		table.Columns[j].Name = "pixel" + strconv.Itoa(j)
	}
	for i, pixel := range m.Pixels {
		table.Cells[i] = float32(pixel) / 255
	}
	return table
}

func (m *Images) validate() error {
	switch {
	case !m.valid():
		return fault.Errorf("the images are %d × %d pixels in %d channels; "+
			"a side must be from 1 to %d, and the channels 1 or 3", m.Width, m.Height, m.Channels, augment.MaxSide)
	case len(m.IDs) == 0 || len(m.Pixels) != len(m.IDs)*m.size():
		return fault.Errorf("%d images of %d bytes cannot hold %d bytes", len(m.IDs), m.size(), len(m.Pixels))
	}
	return spectral.ValidateIDs(m.IDs)
}

func (v *Vectors) matrix() dense.Matrix { return dense.Wrap(len(v.IDs), v.K, v.Values) }

func (v *Vectors) validate() error {
	if v == nil || len(v.IDs) == 0 || v.K < 1 || len(v.Values) != len(v.IDs)*v.K {
		return fault.Errorf("the vectors are empty, or their values are not K for each id")
	}
	if v.K > spectral.MaxK {
		return fault.Limitf("the vectors have %d columns; the limit is %d", v.K, spectral.MaxK)
	}
	if at := dense.FirstNotFinite(v.Values); at >= 0 {
		return fault.Errorf("the vector of %q is not finite", v.IDs[at/v.K])
	}
	return spectral.ValidateIDs(v.IDs)
}

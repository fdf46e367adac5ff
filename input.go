package eigenpair

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/eigenpair/eigenpair/internal/augment"
	"github.com/eigenpair/eigenpair/internal/columns"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

// Input is what [Embed] and [Model.Apply] take: [*Pairs], [*PairsWithFeatures], [*Groups] or [*Table].
// [Train] and its models take [*Images] or a [*Table].
// Package dataset reads each of them from files. An input is only read, but a
// model may keep its slices, so leave them unchanged afterwards.
type Input interface {
	validate() error
	dialect() Dialect
}

// Kind names the form in which an input was given.
type Kind string

// The kinds of input. Baskets, text and counts are [Groups].
const (
	KindPairs   Kind = "pairs"
	KindGroups  Kind = "groups"
	KindBaskets Kind = "baskets"
	KindText    Kind = "text"
	KindCounts  Kind = "counts" // the rows of a wide table that is mostly 0, each a group of its features
	KindTable   Kind = "table"
	KindImages  Kind = "images"
)

func (k Kind) phrase() string {
	if k == KindTable {
		return "a table"
	}
	return string(k)
}

// Side chooses between the items and the groups of a model of groups, baskets or text.
// The zero value leaves the choice to the call.
type Side string

// The sides. A model of pairs or of a table has items only.
const (
	SideItems  Side = "items"
	SideGroups Side = "groups"
)

// Pairs lists things that go together. Pair i joins IDs[First[i]] and
// IDs[Second[i]]. Direction is ignored, repeats add up and self-pairs count.
type Pairs struct {
	IDs           []string // distinct; each is in at least one pair
	First, Second []int32
	Weights       []float32 // positive, one for each pair; nil means all 1
	Dialect       Dialect
}

// Groups lists the items of each group: the products of a basket, the words of a
// message, the views of a datum. Entry i puts ItemIDs[Item[i]] in
// GroupIDs[Group[i]], and repeats add up. Groups and items are named apart, so one
// id may stand for both a group and an item.
type Groups struct {
	Kind              Kind     // KindGroups (the default), KindBaskets, KindText or KindCounts
	GroupIDs, ItemIDs []string // distinct; each is in at least one entry
	Group, Item       []int32
	Weights           []float32 // positive, one for each entry; nil means all 1
	// Times is nil, or says in any unit when each entry was made. Only recommendations use it.
	Times   []float64
	Dialect Dialect
}

// Table holds rows that go together when they are near each other.
type Table struct {
	IDs     []string // distinct, one for each row
	Columns []Column
	// Values holds the rows one after another. A cell of a category column is an
	// index into its Categories. A missing cell is NaN.
	Values  []float32
	Dialect Dialect
}

// Column describes one column of a [Table].
type Column struct {
	Name       string   `json:"name"`
	Categories []string `json:"categories,omitempty"` // nil for a column of numbers
	// Offset is what each of the column's Values stands above. It keeps the digits of numbers such as Unix times.
	Offset float64 `json:"offset,omitempty"`
}

// Dialect is package dataset's record of how it read a file, such as its separator and its columns.
// A model keeps that of its input, so that new data can be read alike. It is empty for other input.
type Dialect string

func (p *Pairs) dialect() Dialect  { return p.Dialect }
func (g *Groups) dialect() Dialect { return g.Dialect }
func (t *Table) dialect() Dialect  { return t.Dialect }
func (*Images) dialect() Dialect   { return "" }

// Images holds images of one shape, for [Train], for [Embed] with noise, and for their models.
type Images struct {
	IDs []string // distinct, one for each image
	Shape
	// Pixels holds the images one after another: each row from the top, each pixel from
	// the left, each channel.
	Pixels []byte
}

// Shape is the size of an image in pixels, at most 512 each way, and its channels: 1 for
// grey, or 3 for red, green and blue.
type Shape struct {
	Height   int `json:"height"`
	Width    int `json:"width"`
	Channels int `json:"channels"`
}

func (s Shape) String() string {
	if s.Channels == 1 {
		return fmt.Sprintf("%d × %d in grey", s.Width, s.Height)
	}
	return fmt.Sprintf("%d × %d in colour", s.Width, s.Height)
}

// Label gives an item or a group a class. Labels without an ID go by position: there must be one for
// each row, image or message, and an empty Class is no label.
type Label struct {
	ID, Class string
}

// Vectors holds K numbers for each id.
type Vectors struct {
	IDs    []string
	K      int
	Values []float32 // the rows, one after another
	// Labels and Confidences are nil, or hold a probe's answer for each id.
	Labels      []string
	Confidences []float32
	Accepted    []bool // nil, or whether the probe's guarantee accepts each answer
}

// Row returns the vector of IDs[i]. It shares memory with Values.
func (v *Vectors) Row(i int) []float32 {
	return v.Values[i*v.K : (i+1)*v.K : (i+1)*v.K]
}

// Question asks whether two ids are of the same class.
type Question struct {
	Tag           string // places the question in its draw; keep it unchanged
	First, Second string
	Answer        Answer
}

// Answer is the reply to a [Question].
type Answer int

// The answers. An unanswered question counts as Different.
const (
	Unanswered Answer = iota
	Same
	Different
)

// Progress is told how far a long task has come. Total is 0 when it is not known,
// and may be revised as the task runs. Calls do not overlap. A nil Progress is
// never called.
type Progress func(task string, done, total int64)

// of returns the callback for one task, which is never nil.
func (p Progress) of(task string) func(done, total int64) {
	return func(done, total int64) {
		if p != nil {
			p(task, done, total)
		}
	}
}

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
	if !slices.Contains([]Kind{"", KindGroups, KindBaskets, KindText, KindCounts}, g.Kind) {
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

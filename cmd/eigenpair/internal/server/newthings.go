package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// A newThing is one thing in the JSON of apply. Beside its id it has the key that suits the model.
type newThing struct {
	ID       string         `json:"id"`
	Text     *string        `json:"text"`
	Cells    map[string]any `json:"cells"`
	Items    []link         `json:"items"`    // of a new group
	Groups   []link         `json:"groups"`   // that hold a new item
	Pairs    []link         `json:"pairs"`    // a new item's partners
	Features []link         `json:"features"` // its tags
}

type link struct {
	ID     string   `json:"id"`
	Weight *float32 `json:"weight"`
}

// UnmarshalJSON also takes a bare id.
func (l *link) UnmarshalJSON(data []byte) error {
	type object link
	if data[0] == '{' {
		return decode(data, (*object)(l))
	}
	return json.Unmarshal(data, &l.ID)
}

// key names what the thing is given by.
func (t *newThing) key() string {
	has := map[string]bool{
		"text": t.Text != nil, "cells": t.Cells != nil, "features": t.Features != nil,
		"items": t.Items != nil, "groups": t.Groups != nil, "pairs": t.Pairs != nil,
	}
	maps.DeleteFunc(has, func(_ string, has bool) bool { return !has })
	return strings.Join(slices.Sorted(maps.Keys(has)), " and ")
}

// keysOf has the keys that each kind of model takes.
var keysOf = map[eigenpair.Kind][]string{
	eigenpair.KindText:    {"text"},
	eigenpair.KindTable:   {"cells"},
	eigenpair.KindBaskets: {"items"},
	eigenpair.KindCounts:  {"items"},
	eigenpair.KindGroups:  {"items", "groups"},
	eigenpair.KindPairs:   {"pairs"},
}

// arrivals are new things as the library takes them.
type arrivals struct {
	input eigenpair.Input
	on    eigenpair.Side
	empty []string // the ids of those that have no word, item or partner, and so are not in the input
}

// gather turns things into the input that package dataset would make of a file of them.
func (m *snapshot) gather(things []newThing) (*arrivals, error) {
	key := things[0].key()
	if err := nameThings(things, m.about.Kind == eigenpair.KindPairs || key == "groups"); err != nil {
		return nil, err
	}
	if m.about.Features != nil {
		return m.gatherWithFeatures(things)
	}
	return gatherAlike(things, keysOf[m.about.Kind], m.model.Columns())
}

// gatherWithFeatures takes items that each have pairs, features or both.
func (m *snapshot) gatherWithFeatures(things []newThing) (*arrivals, error) {
	var paired, described []newThing
	result := &arrivals{}
	for _, thing := range things {
		pairs := newThing{ID: thing.ID, Pairs: thing.Pairs}
		thing.Pairs = nil
		hasFeatures := thing.Cells != nil || len(thing.links()) > 0
		if hasFeatures {
			described = append(described, thing)
		}
		if len(pairs.Pairs) > 0 {
			paired = append(paired, pairs)
		} else if !hasFeatures {
			result.empty = append(result.empty, thing.ID)
		}
	}
	input := &eigenpair.PairsWithFeatures{}
	result.input = input
	if paired != nil {
		pairs, err := gatherAlike(paired, []string{"pairs"}, nil)
		if err != nil {
			return nil, err
		}
		input.Pairs = pairs.input.(*eigenpair.Pairs)
	}
	columns, _ := m.model.FeatureLayout()
	keys := []string{"text", "features"}
	if columns != nil {
		keys = []string{"cells"}
	}
	switch {
	case described != nil:
		features, err := gatherAlike(described, keys, columns)
		if err != nil {
			return nil, err
		}
		input.Features = features.input
	case paired == nil:
		return nil, malformed("nothing can be placed: no thing has pairs or %s", strings.Join(keys, " or "))
	default:
		result.input = input.Pairs
	}
	return result, nil
}

// gatherAlike takes things that all have the same one of some keys. Columns are those of their cells.
func gatherAlike(things []newThing, keys []string, columns []eigenpair.Column) (*arrivals, error) {
	key := things[0].key()
	for _, thing := range things {
		switch has := cmp.Or(thing.key(), "nothing to place it by"); {
		case !slices.Contains(keys, has):
			return nil, malformed("the thing %q has %s, but for this model a thing has %s",
				thing.ID, has, strings.Join(keys, " or "))
		case has != key:
			return nil, malformed("the thing %q has %s, where the first has %s: send them apart", thing.ID, has, key)
		}
	}
	if key == "cells" {
		table, err := gatherRows(things, columns)
		return &arrivals{input: table}, err
	}
	return gatherLinks(things, key)
}

// gatherLinks returns pairs or groups.
func gatherLinks(things []newThing, key string) (*arrivals, error) {
	var own, partners ident.Table
	otherEnds := &partners
	if key == "pairs" {
		otherEnds = &own
	}
	var result arrivals
	var first, second []int32
	var weights []float32
	for _, thing := range things {
		links := thing.links()
		if len(links) == 0 {
			result.empty = append(result.empty, thing.ID)
		}
		for _, link := range links {
			weight := float32(1)
			if link.Weight != nil {
				weight = *link.Weight
			}
			if ident.Clean(link.ID) == "" || weight <= 0 {
				return nil, malformed("each of the %s of %q needs an id, and any weight must be above 0", key, thing.ID)
			}
			first = append(first, own.Add(thing.ID))
			second = append(second, otherEnds.Add(ident.Clean(link.ID)))
			weights = append(weights, weight)
		}
	}
	groups := &eigenpair.Groups{Weights: weights}
	if key == "text" {
		groups.Kind = eigenpair.KindText
	}
	switch {
	case len(first) == 0:
		return nil, malformed("nothing can be placed: no thing has anything in its %s", key)
	case key == "pairs":
		result.input = &eigenpair.Pairs{IDs: own.IDs(), First: first, Second: second, Weights: weights}
	case key == "groups":
		groups.GroupIDs, groups.Group, groups.ItemIDs, groups.Item = partners.IDs(), second, own.IDs(), first
		result.input, result.on = groups, eigenpair.SideItems
	default:
		groups.GroupIDs, groups.Group, groups.ItemIDs, groups.Item = own.IDs(), first, partners.IDs(), second
		result.input, result.on = groups, eigenpair.SideGroups
	}
	return &result, nil
}

// nameThings checks that ids are distinct. A thing that has none gets its number, unless it is an item, where a
// number could be a known item's id.
func nameThings(things []newThing, areItems bool) error {
	seen := map[string]bool{}
	for i := range things {
		thing := &things[i]
		thing.ID = ident.Clean(thing.ID)
		if thing.ID == "" && areItems {
			return malformed("thing %d is a new item, and needs an id", i+1)
		}
		thing.ID = cmp.Or(thing.ID, strconv.Itoa(i+1))
		if seen[thing.ID] {
			return malformed("two things have the id %q", thing.ID)
		}
		seen[thing.ID] = true
	}
	return nil
}

func (t *newThing) links() []link {
	links := slices.Concat(t.Items, t.Groups, t.Pairs, t.Features)
	if t.Text != nil {
		for _, word := range ident.Words(*t.Text) {
			links = append(links, link{ID: word})
		}
	}
	return links
}

// gatherRows returns a table of a model's columns. A cell that is absent or null is missing.
func gatherRows(things []newThing, columns []eigenpair.Column) (*eigenpair.Table, error) {
	table := &eigenpair.Table{Columns: columns}
	positions := map[string]int{}
	for j, column := range columns {
		positions[column.Name] = j
	}
	categories := make([]ident.Table, len(columns))
	for _, thing := range things {
		row := slices.Repeat([]float32{float32(math.NaN())}, len(columns))
		for _, name := range slices.Sorted(maps.Keys(thing.Cells)) {
			j, known := positions[name]
			if !known {
				return nil, malformed("%q has the column %q, which the model lacks; it has %s",
					thing.ID, name, fault.Examples(slices.Sorted(maps.Keys(positions))))
			}
			var err error
			if row[j], err = cellOf(thing.Cells[name], columns[j], &categories[j]); err != nil {
				return nil, malformed("the column %q of %q: %v", name, thing.ID, err)
			}
		}
		table.IDs = append(table.IDs, thing.ID)
		table.Values = append(table.Values, row...)
	}
	for j := range columns {
		columns[j].Categories = nil
		if categories[j].Len() > 0 {
			columns[j].Categories = categories[j].IDs()
		}
	}
	return table, nil
}

// cellOf reads one JSON value. A category is added to those that have been seen.
func cellOf(value any, column eigenpair.Column, seen *ident.Table) (float32, error) {
	switch value.(type) {
	case []any, map[string]any:
		return 0, fault.Errorf("a cell must be a number, text or null")
	}
	text := ident.Clean(fmt.Sprint(value))
	switch {
	case value == nil || text == "":
		return float32(math.NaN()), nil
	case column.Categories != nil:
		return float32(seen.Add(text)), nil
	case value == true:
		text = "1"
	case value == false:
		text = "0"
	}
	number, err := strconv.ParseFloat(text, 64)
	if cell := number - column.Offset; err == nil && math.Abs(cell) <= math.MaxFloat32 {
		return float32(cell), nil
	}
	return 0, fault.Errorf("the model has numbers there, and %q is not one that it can hold", text)
}

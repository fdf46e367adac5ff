package labels

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/features"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

const (
	// A column all but equals the labels if at most this fraction differs.
	mostDiffering = 0.03
	// The fraction may be larger where the column has the very names of the classes.
	mostDifferingByName = 0.1
	// leakLevel is the probability that some column agrees so well by chance.
	leakLevel = 0.01
)

// Column is one column of a table, for [Set.RefuseLeakedColumns].
type Column struct {
	Name       string
	Categories []string                   // nil for numbers
	Cell       func(position int) float32 // NaN if it is missing
	sparse     bool                       // whether it is a listed feature, which no option leaves out
}

// remedy says how to make a model without some columns of this one's table.
func (c Column) remedy(names ...string) string {
	if c.sparse {
		return "take that out of the file, and make the model again"
	}
	return fmt.Sprintf("make the model again with `Ignore: %q`", strings.Join(names, ","))
}

// RefuseLeakedColumns returns an error if a column all but equals the labels, or if one-hot columns
// together do. A column's values may be other names for the classes, and a missing cell may be one of them.
func (s *Set) RefuseLeakedColumns(columns []Column) error {
	if len(s.Classes) < 2 {
		return nil
	}
	logColumns := math.Log(float64(len(columns)))
	indicators := make(indicators, len(s.Classes))
	for _, column := range columns {
		column = column.foldCase()
		counts := s.countByValue(column)
		if counts == nil {
			continue
		}
		indicators.consider(column, counts)
		leaks := s.agreement(column, counts).isLeak(logColumns)
		delete(counts, missingValue)
		present := s.agreement(column, counts)
		if leaks || 2*present.compared > len(s.Members) && present.isLeak(logColumns) {
			return fault.Errorf("the labels equal the table's column %q, or nearly, so the answer leaked into the "+
				"embedding: %s", column.Name, column.remedy(column.Name))
		}
	}
	return s.refuseOneHot(indicators, logColumns)
}

// SparseColumns returns those of a sparse table that most of the labelled things have, since only they can be a
// copy of the labels. The counts have a row for each of so many things, and a column for each name.
func SparseColumns(counts graph.Entries, things int, names []string, labelled []Member) (suspects []Column) {
	const mostSuspects = 256
	rows := features.FromEntries(counts, things, len(names))
	values := make([]map[int]float32, len(names)) // of each suspect, by position
	holders, order := make([]int, len(names)), make([]int, len(names))
	for _, member := range labelled {
		for _, feature := range rows.Row(int(member.Position)).Index {
			holders[feature]++
		}
	}
	for feature := range order {
		order[feature] = feature
	}
	slices.SortStableFunc(order, func(a, b int) int { return holders[b] - holders[a] })
	for _, feature := range order[:min(len(order), mostSuspects)] {
		values[feature] = map[int]float32{}
		cell := func(position int) float32 { return values[feature][position] }
		suspects = append(suspects, Column{Name: names[feature], Cell: cell, sparse: true})
	}
	for _, member := range labelled {
		row := rows.Row(int(member.Position))
		for i, feature := range row.Index {
			if values[feature] != nil {
				values[feature][int(member.Position)] = row.Values[i]
			}
		}
	}
	return suspects
}

// foldCase returns the column with "Yes" and "yes" as one category.
func (c Column) foldCase() Column {
	if c.Categories == nil {
		return c
	}
	first := map[string]float32{}
	for i, category := range slices.Backward(c.Categories) {
		first[strings.ToLower(category)] = float32(i)
	}
	folded := make([]float32, len(c.Categories))
	for i, category := range c.Categories {
		folded[i] = first[strings.ToLower(category)]
	}
	cell := c.Cell
	c.Cell = func(position int) float32 {
		value := cell(position)
		if math.IsNaN(float64(value)) {
			return value
		}
		return folded[int(value)]
	}
	return c
}

// valueAt returns a cell in a form that can be compared.
func (c Column) valueAt(position int) float32 {
	value := c.Cell(position)
	if math.IsNaN(float64(value)) {
		return missingValue
	}
	return value
}

// missingValue stands for a missing cell. No cell is infinite.
var missingValue = float32(math.Inf(1))

// countByValue counts the classes of each value of a column. It returns nil once the values are
// too many to be the classes, stray spellings included.
func (s *Set) countByValue(column Column) map[float32][]int {
	const strays = 5
	counts := map[float32][]int{}
	for _, member := range s.Members {
		value := column.valueAt(int(member.Position))
		if counts[value] == nil {
			if len(counts) == len(s.Classes)+strays {
				return nil
			}
			counts[value] = make([]int, len(s.Classes))
		}
		counts[value][member.Class]++
	}
	return counts
}

// An agreement compares a column with the labels.
type agreement struct {
	compared  int
	commonest int // the labels of the commonest class
	classes   int // that have a label
	recoded   int // the labels that agree when each class takes one value for its name
	literal   int // the labels that are spelled as their cell is; numbers do not count, as they can agree by chance
}

func (s *Set) agreement(column Column, counts map[float32][]int) agreement {
	var a agreement
	sizes := make([]int, len(s.Classes))
	best := make([]int, len(s.Classes)) // the count of each class under its best value
	for value, byClass := range counts {
		majority := slices.Index(byClass, slices.Max(byClass))
		best[majority] = max(best[majority], byClass[majority])
		for class, count := range byClass {
			sizes[class] += count
			if count > 0 && column.spells(value, s.Classes[class]) {
				a.literal += count
			}
		}
	}
	for class, size := range sizes {
		a.compared += size
		a.recoded += best[class]
		a.classes += min(size, 1)
	}
	a.commonest = slices.Max(sizes)
	return a
}

func (c Column) spells(value float32, class string) bool {
	return c.Categories != nil && value != missingValue && strings.EqualFold(c.Categories[int(value)], class)
}

// isLeak reports whether the column all but equals the labels, and chance does not explain it.
// logChoices is the logarithm of the number of columns among which it was picked.
func (a agreement) isLeak(logChoices float64) bool {
	switch {
	case a.classes < 2:
		return false
	case a.allBut(a.literal, mostDifferingByName):
		return true
	}
	// By chance a label agrees at most as often as the commonest class occurs. Each class's
	// first label agrees for free, since it chooses the value.
	trials := float64(a.compared - a.classes)
	if trials == 0 || !a.allBut(a.recoded, mostDiffering) {
		return false
	}
	misses := distuv.Binomial{N: trials, P: 1 - float64(a.commonest)/float64(a.compared)}
	return logChoices+math.Log(misses.CDF(float64(a.compared-a.recoded))) < math.Log(leakLevel)
}

// allBut reports whether those that do not agree are a small fraction of all, and few beside
// the errors of always answering the commonest class.
func (a agreement) allBut(agreeing int, fraction float64) bool {
	differing := a.compared - agreeing
	return float64(differing) <= max(1, fraction*float64(a.compared)) && 5*differing <= a.compared-a.commonest
}

// RefuseLeakedWords returns an error if the labelled groups hold the name of their own class as
// an item, and seldom another's. The entries are this rank's, with the numbers of all ranks.
func (s *Set) RefuseLeakedWords(groups, items *Target, entries graph.Entries) error {
	const leastLabels, mostWithOther = 10, 0.25
	classOf := s.classesByItem(items)
	if len(classOf) < 2 {
		return nil
	}
	var mentions []Member
	for i, item := range entries.Col {
		if class, names := classOf[item]; names {
			mentions = append(mentions, Member{entries.Row[i], class})
		}
	}
	if w := groups.World; w != nil {
		toOwner := func(i int) int { return groups.Owners.Owner(int(mentions[i].Position)) }
		mentions = ranks.Send(ranks.NewRoute(w, len(mentions), toOwner), mentions)
	}
	first := int32(groups.Owners[groups.World.Rank()])
	named := map[int32][]int32{}
	for _, mention := range mentions {
		named[mention.Position-first] = append(named[mention.Position-first], mention.Class)
	}
	var withOwn, withOther float64
	for _, member := range s.Members {
		if slices.Contains(named[member.Position], member.Class) {
			withOwn++
		}
		if slices.ContainsFunc(named[member.Position], func(class int32) bool { return class != member.Class }) {
			withOther++
		}
	}
	labelled := float64(ranks.Total(groups.World, len(s.Members)))
	withOwn = ranks.Total(groups.World, withOwn)
	withOther = ranks.Total(groups.World, withOther)
	if labelled < leastLabels || withOwn < (1-mostDiffering)*labelled || withOther > mostWithOther*labelled {
		return nil
	}
	return fault.Errorf("the labelled messages or baskets hold their own label (%s), so the answer leaked into the "+
		"embedding: make the model again without that field, choosing the others with `Columns`",
		fault.Examples(s.Classes))
}

// classesByItem finds the items that are the name of a class, as it is or as one word.
func (s *Set) classesByItem(items *Target) map[int32]int32 {
	names := slices.Clone(s.Classes)
	for _, class := range s.Classes {
		names = append(names, strings.Join(ident.Words(class), " "))
	}
	classOf := map[int32]int32{}
	for i, place := range items.Places(names) {
		if place >= 0 {
			classOf[place] = int32(i % len(s.Classes))
		}
	}
	return classOf
}

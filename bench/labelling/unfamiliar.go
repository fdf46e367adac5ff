package main

import (
	"flag"
	"log"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/eigenpair/eigenpair"
)

var trains = flag.Bool("train", false, "train an encoder of the table, in place of embedding it")

// measureUnfamiliar embeds four fifths of a table, less its first row's class. It prints the share that is named
// among other rows: as they are, with one number 10 deviations too high, with all numbers drawn evenly from their
// ranges, and of that class.
func measureUnfamiliar(s *set) {
	table, ok := s.input.(*eigenpair.Table)
	if !ok {
		log.Fatalf("%s is no table", s.name)
	}
	stream := newStream(0)
	var stored, fresh, ofClass []int
	for _, i := range stream.Perm(len(table.IDs))[:min(len(table.IDs), 8000)] {
		switch {
		case s.truth[table.IDs[i]] == s.truth[table.IDs[0]]:
			ofClass = append(ofClass, i)
		case len(stored) < 4*len(fresh):
			stored = append(stored, i)
		default:
			fresh = append(fresh, i)
		}
	}
	var model *eigenpair.Model
	if *trains {
		model = must(eigenpair.Train(ctx, rowsOf(table, stored), eigenpair.TrainOptions{Epochs: 5})).Model
	} else {
		model = must(eigenpair.Embed(ctx, rowsOf(table, stored), eigenpair.EmbedOptions{}))
	}
	named := func(rows *eigenpair.Table) float64 {
		return float64(len(must(model.Apply(ctx, rows, eigenpair.ApplyOptions{})).Unfamiliar)) / float64(len(rows.IDs))
	}

	width := len(table.Columns)
	numbers := numbersOf(table)
	spiked, scrambled := rowsOf(table, fresh), rowsOf(table, fresh)
	for i := range fresh {
		n := numbers[stream.IntN(len(numbers))]
		spiked.Values[i*width+n.column] += float32(10 * n.deviation)
		for _, n := range numbers {
			scrambled.Values[i*width+n.column] = float32(n.least + stream.Float64()*(n.most-n.least))
		}
	}
	row(s.name, named(rowsOf(table, fresh)), named(spiked), named(scrambled), named(rowsOf(table, ofClass)))
}

func rowsOf(table *eigenpair.Table, rows []int) *eigenpair.Table {
	part := &eigenpair.Table{Columns: table.Columns}
	for _, i := range rows {
		part.IDs = append(part.IDs, table.IDs[i])
		part.Values = append(part.Values, table.Values[i*len(table.Columns):][:len(table.Columns)]...)
	}
	return part
}

// A number describes a column of numbers that are not all the same.
type number struct {
	column                 int
	least, most, deviation float64
}

func numbersOf(table *eigenpair.Table) (numbers []number) {
	for j, column := range table.Columns {
		var values []float64
		for i := range table.IDs {
			values = append(values, float64(table.Values[i*len(table.Columns)+j]))
		}
		values = slices.DeleteFunc(values, math.IsNaN)
		if deviation := stat.StdDev(values, nil); column.Categories == nil && deviation > 0 {
			numbers = append(numbers, number{j, slices.Min(values), slices.Max(values), deviation})
		}
	}
	return numbers
}

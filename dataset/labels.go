package dataset

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// ReadLabels reads rows of an id and a class. Repeats, and several classes for one id, are passed on, unless
// a column names annotators: then the majority wins. An id whose class is empty, or a marker such as NA
// or -1, is unlabelled, and left out with a note. One-hot columns are classes named after the columns.
//
// A file without ids gives one label for each row, in order, with an empty ID; the Class is empty
// too where the row has none. In a folder of images or of text files, each sub-folder is a class.
//
// Of a file of eigenpair's own predictions, only the rows marked in a column "checked" are read.
func ReadLabels(ctx context.Context, path string, opts Options) ([]eigenpair.Label, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() && path != grid.StandardStream {
		labels, err := readSource(ctx, path, opts, grid.ForLabels, readFolderLabels)
		if labels != nil && !opts.Job.World().Leads() {
			labels = labels[:0] // the first rank's portion is all of them
		}
		if labels != nil || err != nil {
			return labels, err
		}
	}
	list, err := read(ctx, path, opts, grid.ForLabels, func(g *grid.Grid) (*labelList, error) {
		list := &labelList{grid: g, opts: opts, labels: []eigenpair.Label{}}
		return list, list.read()
	})
	if err != nil {
		return nil, err
	}
	return list.labels, nil
}

// A labelList holds the labels of a file, or of a rank's portion of it.
type labelList struct {
	grid    *grid.Grid
	opts    Options
	columns labelColumns
	labels  []eigenpair.Label
}

func (l *labelList) read() (err error) {
	g := l.grid
	if l.columns, err = chooseLabelColumns(g, l.opts); err != nil {
		return err
	}
	if l.columns.id == noColumn && g.Unordered != nil {
		return g.Unordered
	}
	if err := g.Each(l.readRow); err != nil {
		return err
	}
	return g.Together(func(w *ranks.World) error {
		if err := l.settleClasses(w); err != nil {
			return err
		}
		if l.columns.annotator != noColumn && !l.opts.MultiLabel {
			l.vote(w)
		}
		return l.dropUnlabelled(w)
	})
}

func (l *labelList) readRow() (err error) {
	g, c := l.grid, l.columns
	id := ""
	if c.id != noColumn {
		if id, err = g.Key(c.id); err != nil {
			return err
		}
	}
	checked, err := isChecked(g, c.checked)
	if err != nil || !checked && id != "" {
		return err
	}
	var classes []string
	if checked {
		if classes, err = c.classesOfRow(g); err != nil {
			return err
		}
	}
	switch {
	case len(classes) == 0:
		classes = []string{""}
	case len(classes) > 1 && id == "":
		return g.Faultf("the row has several labels, %s, which needs a column of ids", grid.QuoteSome(classes))
	}
	id = strings.Clone(id)
	for _, class := range classes {
		if err := g.Hold(bytesPerID + len(id) + len(class)); err != nil {
			return err
		}
		l.labels = append(l.labels, eigenpair.Label{ID: id, Class: strings.Clone(class)})
	}
	return nil
}

// classesOfRow returns those of the current row. One may be empty.
func (c labelColumns) classesOfRow(g *grid.Grid) (classes []string, err error) {
	switch c.form {
	case oneHot:
		for i, column := range c.classes {
			set, ok := parseBit(g.Text(column))
			if !ok {
				return nil, g.Faultf("the one-hot %s holds %s, not 0 or 1",
					g.Describe(column), grid.Quote(g.Text(column)))
			}
			if set {
				classes = append(classes, c.names[i])
			}
		}
	case inCells:
		for column := c.classes[0]; column < g.Len(); column++ {
			classes = append(classes, g.Text(column))
		}
	case inOneCell:
		for _, class := range strings.FieldsFunc(g.Text(c.classes[0]), isListSeparator) {
			classes = append(classes, strings.Trim(class, `[]{}'" `))
		}
	default:
		return []string{g.Text(c.classes[0])}, nil
	}
	return slices.DeleteFunc(classes, func(class string) bool { return class == "" }), nil
}

func isListSeparator(r rune) bool { return r == ',' || r == ';' || r == '|' }

// parseBit reads a cell of a one-hot column.
func parseBit(cell string) (set, ok bool) {
	switch grid.SpellWhole(cell) {
	case "0", "":
		return false, true
	case "1":
		return true, true
	}
	return grid.ParseFlag(cell)
}

// isChecked reports whether the row is marked in a column. Without one, all rows count.
func isChecked(g *grid.Grid, column int) (bool, error) {
	if column == noColumn {
		return true, nil
	}
	mark := strings.ToLower(g.Text(column))
	if set, ok := parseBit(mark); ok {
		return set, nil
	}
	switch mark {
	case "y", "x", "ok", "checked", "✓", "✔":
		return true, nil
	case "n":
		return false, nil
	}
	return false, g.Faultf("the mark %s in %s is not clear; write yes, or leave it empty",
		grid.Quote(g.Text(column)), g.Describe(column))
}

// dropUnlabelled leaves out the ids that have no class. Labels without ids keep their places.
func (l *labelList) dropUnlabelled(w *ranks.World) error {
	g := l.grid
	if !ranks.Any(w, slices.ContainsFunc(l.labels, func(label eigenpair.Label) bool { return label.Class != "" })) {
		if l.columns.checked != noColumn {
			return fmt.Errorf("no row is marked in %s; put yes in those that a person checked",
				g.Describe(l.columns.checked))
		}
		return errors.New("every label is empty")
	}
	l.labels = slices.DeleteFunc(l.labels, func(label eigenpair.Label) bool {
		return label.Class == "" && label.ID != "" && !l.opts.KeepUnlabelled
	})
	return nil
}

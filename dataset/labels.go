package dataset

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/images"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// ReadLabels reads rows of an id and a class. Repeats, and several classes for one
// id, are passed on. An id whose class is empty is unlabelled, and left out with a note.
//
// A file without ids gives one label for each row, in order, with an empty ID; the Class
// is empty too where the row has none. In a folder of images, each sub-folder is a class.
//
// Of a file of eigenpair's own predictions, only the rows marked in a column "checked" are read.
func ReadLabels(ctx context.Context, path string, opts Options) ([]eigenpair.Label, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() && path != grid.StandardStream {
		labels, err := readSource(opts.source(ctx, path, grid.ForLabels), readFolderLabels)
		if labels != nil || err != nil {
			return labels, err
		}
	}
	return read(ctx, path, opts, grid.ForLabels, readLabels)
}

func readLabels(g *grid.Grid) ([]eigenpair.Label, error) {
	rest := newCandidates(g)
	idColumn, classColumn, err := chooseLabelColumns(rest)
	if err != nil {
		return nil, err
	}
	checkColumn, err := takeChecked(rest, classColumn)
	if err != nil {
		return nil, err
	}
	origin := "which go by position, since there are no ids"
	if idColumn != noColumn {
		origin = describeIDs(g, idColumn)
	}
	g.Assume("labels in %s, %s%s", g.Describe(classColumn), origin, rest.ignored())

	var (
		labels     = []eigenpair.Label{}
		classes    ident.Table
		unlabelled grid.Tally
	)
	err = g.Each(func() (err error) {
		label := eigenpair.Label{Class: strings.Clone(g.Text(classColumn))}
		if idColumn != noColumn {
			if label.ID, err = g.Key(idColumn); err != nil {
				return err
			}
			label.ID = strings.Clone(label.ID)
		}
		checked, err := isChecked(g, checkColumn)
		switch {
		case err != nil:
			return err
		case !checked:
			label.Class = ""
		case label.Class != "":
			classes.Add(label.Class)
		case label.ID != "":
			unlabelled.Add(grid.Quote(label.ID))
		}
		if label.Class != "" || label.ID == "" {
			labels = append(labels, label)
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case classes.Len() > 0 || !g.Whole():
	case checkColumn != noColumn:
		return nil, fmt.Errorf("no row is marked in %s; put yes in those that a person checked", g.Describe(checkColumn))
	default:
		return nil, errors.New("every label is empty")
	}
	unlabelled.Report(g.Source, "ids with an empty label are unlabelled")
	grid.NoteCaseTwins(g.Source, "classes", classes.IDs())
	return labels, nil
}

func chooseLabelColumns(rest *candidates) (id, class int, err error) {
	g := rest.grid
	given, err := g.Resolve("`Columns`", g.Columns...)
	if err != nil {
		return 0, 0, err
	}
	rest.remove(given...)
	switch len(given) {
	case 0:
		class = rest.takeRole(role.Class)
	case 1:
		class = given[0]
	case 2:
		return given[0], given[1], nil
	default:
		return 0, 0, errors.New("`Columns` takes the column of ids and that of labels")
	}
	if id, err = rest.takeID(role.Thing); err != nil {
		return 0, 0, err
	}
	if id == noColumn && len(rest.columns) > 2-grid.OneIf(class != noColumn) {
		id = rest.takeRole(role.Thing)
	}
	switch left := len(rest.columns); {
	case class == noColumn && left == 1:
		class = rest.takeAt(0)
	case class == noColumn && left == 2 && id == noColumn:
		id, class = rest.takeAt(0), rest.takeAt(0)
	case class != noColumn && left == 1 && id == noColumn:
		id = rest.takeAt(0)
	case class == noColumn:
		return 0, 0, fmt.Errorf("found %s, and no usual name says which holds the labels; keep two, named id and label", grid.Plural(g.Width, "column"))
	}
	return id, class, nil
}

// takeChecked returns the column that marks the labels which a person checked, or noColumn.
// It refuses eigenpair's own predictions without one: a figure on them would be about guesses.
func takeChecked(rest *candidates, class int) (int, error) {
	g := rest.grid
	if role.Spell(g.ColumnName(class)) != grid.LabelName {
		return noColumn, nil
	}
	checked := rest.take(func(name string) bool { return role.Spell(name) == "checked" })
	if checked != noColumn {
		g.Notef("only the rows that are marked in %s are read", g.Describe(checked))
		return checked, nil
	}
	ignored, err := g.Resolve("`Ignore`", g.Ignore...)
	if err != nil {
		return noColumn, err
	}
	rest.remove(ignored...)
	telltale := rest.take(func(name string) bool {
		return role.Spell(name) == grid.ConfidenceName || role.Spell(name) == "labelled" && len(g.Named("score")) > 0
	})
	if telltale == noColumn {
		return noColumn, nil
	}
	return noColumn, fmt.Errorf("%s shows that these are predictions, and a figure on them would be about guesses; "+
		"add a column \"checked\", with yes in the rows that a person checked, and only those are read",
		g.Describe(telltale))
}

// isChecked reports whether the row is marked in a column. Without one, all rows count.
func isChecked(g *grid.Grid, column int) (bool, error) {
	if column == noColumn {
		return true, nil
	}
	switch strings.ToLower(g.Text(column)) {
	case "yes", "y", "x", "ok", "checked", "true", "1", "1.0", "✓", "✔":
		return true, nil
	case "", "no", "n", "false", "0", "0.0":
		return false, nil
	}
	return false, g.Faultf("the mark %s in %s is not clear; write yes, or leave it empty",
		grid.Quote(g.Text(column)), g.Describe(column))
}

// readFolderLabels gives each image the name of the sub-folder that it is in, or below.
// It returns nil if there are no images.
func readFolderLabels(s *grid.Source) ([]eigenpair.Label, error) {
	files := images.In(s)
	if len(files) == 0 {
		return nil, nil
	}
	var labels []eigenpair.Label
	var loose grid.Tally
	for _, file := range files {
		if class, _, inside := strings.Cut(file.ID, "/"); inside {
			labels = append(labels, eigenpair.Label{ID: file.ID, Class: class})
		} else {
			loose.Add(grid.Quote(file.ID))
		}
	}
	if labels == nil {
		return nil, s.FaultAt(0, "the images are in no sub-folders, whose names would be their classes")
	}
	s.Notef("%s, labelled by their sub-folders", grid.Plural(len(labels), "image"))
	loose.Report(s, "images in no sub-folder are unlabelled")
	return labels, nil
}

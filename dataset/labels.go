package dataset

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/eigenpair/eigenpair"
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
	if folder, err := openImageFolder(ctx, path, opts); err != nil {
		return nil, err
	} else if folder != nil {
		return folder.readLabels()
	}
	return read(ctx, path, opts, forLabels, readLabels)
}

func readLabels(g *grid) ([]eigenpair.Label, error) {
	rest := g.candidates()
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
		origin = g.describeIDs(idColumn)
	}
	g.assume("labels in %s, %s%s", g.describe(classColumn), origin, rest.ignored())

	var (
		labels     = []eigenpair.Label{}
		classes    ident.Table
		unlabelled tally
	)
	err = g.each(func() (err error) {
		label := eigenpair.Label{Class: strings.Clone(g.text(classColumn))}
		if idColumn != noColumn {
			if label.ID, err = g.id(idColumn); err != nil {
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
			unlabelled.add(quote(label.ID))
		}
		if label.Class != "" || label.ID == "" {
			labels = append(labels, label)
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case classes.Len() > 0 || !g.whole():
	case checkColumn != noColumn:
		return nil, fmt.Errorf("no row is marked in %s; put yes in those that a person checked", g.describe(checkColumn))
	default:
		return nil, errors.New("every label is empty")
	}
	unlabelled.report(g.source, "ids with an empty label are unlabelled")
	noteCaseTwins(g.source, "classes", classes.IDs())
	return labels, nil
}

func chooseLabelColumns(rest *candidates) (id, class int, err error) {
	g := rest.grid
	given, err := g.resolve("--columns", g.Columns...)
	if err != nil {
		return 0, 0, err
	}
	rest.remove(given...)
	switch len(given) {
	case 0:
		class = rest.takeRole(classRole)
	case 1:
		class = given[0]
	case 2:
		return given[0], given[1], nil
	default:
		return 0, 0, errors.New("--columns takes the column of ids and that of labels")
	}
	if id, err = rest.takeID(thingRole); err != nil {
		return 0, 0, err
	}
	if id == noColumn && len(rest.columns) > 2-oneIf(class != noColumn) {
		id = rest.takeRole(thingRole)
	}
	switch left := len(rest.columns); {
	case class == noColumn && left == 1:
		class = rest.takeAt(0)
	case class == noColumn && left == 2 && id == noColumn:
		id, class = rest.takeAt(0), rest.takeAt(0)
	case class != noColumn && left == 1 && id == noColumn:
		id = rest.takeAt(0)
	case class == noColumn:
		return 0, 0, fmt.Errorf("found %s, and no usual name says which holds the labels; keep two, named id and label", plural(g.width, "column"))
	}
	return id, class, nil
}

// takeChecked returns the column that marks the labels which a person checked, or noColumn.
// It refuses eigenpair's own predictions without one: a figure on them would be about guesses.
func takeChecked(rest *candidates, class int) (int, error) {
	g := rest.grid
	if spell(g.columnName(class)) != labelName {
		return noColumn, nil
	}
	checked := rest.take(func(name string) bool { return spell(name) == "checked" })
	if checked != noColumn {
		g.notef("only the rows that are marked in %s are read", g.describe(checked))
		return checked, nil
	}
	ignored, err := g.resolve("`Ignore`", g.Ignore...)
	if err != nil {
		return noColumn, err
	}
	rest.remove(ignored...)
	telltale := rest.take(func(name string) bool {
		return spell(name) == confidenceName || spell(name) == "labelled" && len(g.named("score")) > 0
	})
	if telltale == noColumn {
		return noColumn, nil
	}
	return noColumn, fmt.Errorf("%s shows that these are predictions, and a figure on them would be about guesses; "+
		"add a column \"checked\", with yes in the rows that a person checked, and only those are read",
		g.describe(telltale))
}

// isChecked reports whether the row is marked in a column. Without one, all rows count.
func isChecked(g *grid, column int) (bool, error) {
	if column == noColumn {
		return true, nil
	}
	switch strings.ToLower(g.text(column)) {
	case "yes", "y", "x", "ok", "checked", "true", "1", "1.0", "✓", "✔":
		return true, nil
	case "", "no", "n", "false", "0", "0.0":
		return false, nil
	}
	return false, g.faultf("the mark %s in %s is not clear; write yes, or leave it empty",
		quote(g.text(column)), g.describe(column))
}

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
// id, are passed on. A file of one column labels the ids "0", "1" and so on. A row
// whose class is empty is unlabelled, and left out with a note. In a folder of images,
// each sub-folder is a class.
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
	g.assume("labels in %s, %s%s", g.describe(classColumn), g.describeIDs(idColumn), rest.ignored())

	var (
		labels     = []eigenpair.Label{}
		classes    ident.Table
		unlabelled tally
	)
	err = g.each(func() (err error) {
		id := g.rowID()
		if idColumn != noColumn {
			if id, err = g.id(idColumn); err != nil {
				return err
			}
		}
		if class := g.text(classColumn); class == "" {
			unlabelled.add(quote(id))
		} else {
			classes.Add(class)
			labels = append(labels, eigenpair.Label{ID: strings.Clone(id), Class: strings.Clone(class)})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(labels) == 0 && g.whole() {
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

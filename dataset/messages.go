package dataset

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
	"github.com/eigenpair/eigenpair/dataset/internal/text"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// ReadText makes each message a group of its lower-cased words. A plain file has one message a line,
// whose id is its line number from 1. In a table the messages are the cells of one column, and their
// ids are those of the rows. In a folder each text file is a message, whose id is its path.
//
// Lines that start or end with a field, such as a label, are refused unless an option says how to read them.
func ReadText(ctx context.Context, path string, opts Options) (*eigenpair.Groups, error) {
	return read(ctx, path, opts, grid.ForText, readMessages)
}

func readMessages(g *grid.Grid) (*eigenpair.Groups, error) {
	rest, given, err := newCandidates(g)
	if err != nil {
		return nil, err
	}
	idColumn, column, err := chooseMessageColumns(rest, given)
	if err != nil {
		return nil, err
	}
	recordColumns(g, idColumn, column)
	ids := rowIDs{grid: g, column: idColumn}
	plain := g.Format == text.PlainFormat
	if plain {
		g.Assume("one message a line, whose id is its line number")
	} else {
		g.Assume("messages in %s, %s%s", g.Describe(column), describeIDs(g, idColumn), rest.ignored())
	}

	l := newGroupLinks(g)
	err = g.Each(func() error {
		if plain {
			return l.addAll(strconv.Itoa(g.Line()), ident.Words(g.Text(column)))
		}
		id, err := ids.add()
		if err != nil {
			return err
		}
		return l.addAll(id, ident.Words(g.Text(column)))
	})
	if err != nil {
		return nil, err
	}
	l.empty.Report(g.Source, "left out messages that have no words")
	return l.groups(eigenpair.KindText, "no message has a word")
}

func chooseMessageColumns(rest *candidates, given []int) (id, message int, err error) {
	g := rest.grid
	message = noColumn
	switch len(given) {
	case 0:
		for i := 0; message == noColumn && i < len(role.Text); i++ {
			message = rest.take(func(name string) bool { return role.Spell(name) == role.Text[i] })
		}
	case 1:
		message = given[0]
	case 2:
		return given[0], given[1], refuseSecondID(g)
	default:
		return 0, 0, errors.New("`Columns` takes the column of messages, or that of ids and that of messages")
	}
	if id, err = rest.takeID(role.ID); err != nil {
		return 0, 0, err
	}
	if message == noColumn && len(rest.columns) == 1 && !role.Class.Has(g.ColumnName(rest.columns[0])) {
		message = rest.takeAt(0)
	}
	if message == noColumn {
		return 0, 0, fmt.Errorf("no usual name says which column holds the messages; pick it with `Columns`%s, "+
			"or read whole lines with `Separator: none`", suggestMessages(rest))
	}
	return id, message, nil
}

// suggestMessages names the column with the longest cells.
func suggestMessages(rest *candidates) string {
	g := rest.grid
	best, most := noColumn, 0
	for _, column := range rest.columns {
		length := 0
		for _, cell := range g.SampleColumn(column) {
			length += len(cell)
		}
		if length > most {
			best, most = column, length
		}
	}
	if best == noColumn {
		return ""
	}
	return ", such as `Columns: " + g.Spell(best) + "`"
}

package dataset

import (
	"context"
	"errors"
	"strconv"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
	"github.com/eigenpair/eigenpair/dataset/internal/text"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// ReadText makes each message a group of its lower-cased words. A plain file has one
// message a line, whose id is its line number from 1. In a table the messages are
// the cells of one column, and their ids are those of the rows.
func ReadText(ctx context.Context, path string, opts Options) (*eigenpair.Groups, error) {
	return read(ctx, path, opts, grid.ForText, readMessages)
}

func readMessages(g *grid.Grid) (*eigenpair.Groups, error) {
	rest := newCandidates(g)
	id, message, err := chooseMessageColumns(rest)
	if err != nil {
		return nil, err
	}
	plain := g.Format == text.PlainFormat
	if plain {
		g.Assume("one message a line, whose id is its line number")
	} else {
		g.Assume("messages in %s, %s%s", g.Describe(message), describeIDs(g, id), rest.ignored())
	}

	m, ids := newMembership(g), rowIDs{grid: g, column: id}
	err = g.Each(func() (err error) {
		name := strconv.Itoa(g.Line())
		if !plain {
			if name, err = ids.add(); err != nil {
				return err
			}
		}
		return m.add(name, ident.Words(g.Text(message)))
	})
	if err != nil {
		return nil, err
	}
	if m.entries == 0 && g.Whole() {
		return nil, errors.New("no message has a word")
	}
	m.empty.Report(g.Source, "left out messages that have no words")
	return m.finish(eigenpair.KindText), nil
}

func chooseMessageColumns(rest *candidates) (id, message int, err error) {
	given, err := rest.grid.Resolve("`Columns`", rest.grid.Columns...)
	if err != nil {
		return 0, 0, err
	}
	rest.remove(given...)
	switch len(given) {
	case 0:
		message = noColumn
		for i := 0; message == noColumn && i < len(role.Text); i++ {
			message = rest.take(func(name string) bool { return role.Spell(name) == role.Text[i] })
		}
	case 1:
		message = given[0]
	case 2:
		return given[0], given[1], nil
	default:
		return 0, 0, errors.New("`Columns` takes the column of messages, or that of ids and that of messages")
	}
	if id, err = rest.takeID(role.ID); err != nil {
		return 0, 0, err
	}
	if message == noColumn && len(rest.columns) == 1 {
		message = rest.takeAt(0)
	}
	if message == noColumn {
		return 0, 0, errors.New("no usual name says which column holds the messages; pick it with `Columns`")
	}
	return id, message, nil
}

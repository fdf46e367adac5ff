package dataset

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// ReadText makes each message a group of its lower-cased words. A plain file has one
// message a line, whose id is its line number from 1. In a table the messages are
// the cells of one column, and their ids are those of the rows.
func ReadText(ctx context.Context, path string, opts Options) (*eigenpair.Groups, error) {
	return read(ctx, path, opts, forText, readMessages)
}

// openMessages opens a text file as a table if the options, its name or its header
// say that it is one, and otherwise as plain lines.
func openMessages(l *lines) (*grid, error) {
	s := l.source
	plain := &grid{source: s, cursor: newDelimited(l, noSeparator, false), format: "plain text", width: 1}
	if s.Separator == "none" && s.Header != HeaderPresent {
		return plain, nil
	}
	sep := sniffSeparator(l)
	rows := l.sample(sep)
	length, agreeing := rows.usualLength()
	divided := sep != spaces && length > 1
	tabular := s.extension() == ".csv" || s.extension() == ".tsv"

	var header []string
	if at := findHeader(s, rows); at >= 0 && divided {
		header = rows[at].cells
	} else if first := l.sample(noSeparator); len(first) > 0 && tabular && s.Header != HeaderAbsent {
		header = first[0].cells
	}
	if len(s.Columns) > 0 || s.ID != "" || s.Separator != "" || s.Header == HeaderPresent ||
		slices.ContainsFunc(header, textRole.has) && (tabular || 2*agreeing > len(rows)) ||
		tabular && divided && agreeing == len(rows) && agreeing > 1 {
		return openDelimited(l)
	}
	if field, example := findField(l); field != nil {
		return nil, field.ambiguity(example)
	}
	return plain, nil
}

func readMessages(g *grid) (*eigenpair.Groups, error) {
	rest := g.candidates()
	id, text, err := chooseMessageColumns(rest)
	if err != nil {
		return nil, err
	}
	d, isText := g.cursor.(*delimited)
	plain := isText && !d.quotes
	if plain {
		g.assume("one message a line, whose id is its line number")
	} else {
		g.assume("messages in %s, %s%s", g.describe(text), g.describeIDs(id), rest.ignored())
	}

	m, ids := newMembership(g), rowIDs{grid: g, column: id}
	err = g.each(func() (err error) {
		message := strconv.Itoa(g.line())
		if !plain {
			if message, err = ids.add(); err != nil {
				return err
			}
		}
		return m.add(message, ident.Words(g.text(text)))
	})
	if err != nil {
		return nil, err
	}
	if m.entries == 0 && g.whole() {
		return nil, errors.New("no message has a word")
	}
	m.empty.report(g.source, "left out messages that have no words")
	return m.finish(eigenpair.KindText), nil
}

func chooseMessageColumns(rest *candidates) (id, text int, err error) {
	given, err := rest.grid.resolve("--columns", rest.grid.Columns...)
	if err != nil {
		return 0, 0, err
	}
	rest.remove(given...)
	switch len(given) {
	case 0:
		text = noColumn
		for i := 0; text == noColumn && i < len(textRole); i++ {
			text = rest.take(func(name string) bool { return spell(name) == textRole[i] })
		}
	case 1:
		text = given[0]
	case 2:
		return given[0], given[1], nil
	default:
		return 0, 0, errors.New("--columns takes the column of messages, or that of ids and that of messages")
	}
	if id, err = rest.takeID(idRole); err != nil {
		return 0, 0, err
	}
	if text == noColumn && len(rest.columns) == 1 {
		text = rest.takeAt(0)
	}
	if text == noColumn {
		return 0, 0, errors.New("no usual name says which column holds the messages; pick it with --columns")
	}
	return id, text, nil
}

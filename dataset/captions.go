package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
	"github.com/eigenpair/eigenpair/dataset/internal/text"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// Captions say in people's words what each id stands for: a title, a message, or the cells of a row.
// A nil *Captions knows no id.
type Captions struct {
	Names []string            // of the columns
	Cells map[string][]string // of each id, one for each name
}

// Line returns an id's caption as one line, or the empty string if it has none.
// Of several cells, each follows its column's name.
func (c *Captions) Line(id string) string {
	if c == nil {
		return ""
	}
	var parts []string
	for i, cell := range c.Cells[id] {
		switch {
		case cell == "":
		case len(c.Names) == 1:
			parts = append(parts, cell)
		default:
			parts = append(parts, c.Names[i]+": "+cell)
		}
	}
	return strings.Join(strings.Fields(strings.Join(parts, ", ")), " ")
}

// ReadCaptions reads the captions of one side of a model. For messages, baskets and the rows of a table, the file
// is the one that the model was made from, and its things get the ids that [ReadText], [ReadBaskets] and
// [ReadTable] give them. For all else it has a row for each id, such as "id,title".
//
// A file that numbers its things must hold all of the model's, or it could be another file.
func ReadCaptions(
	ctx context.Context, path string, model *eigenpair.Model, on eigenpair.Side, opts Options,
) (*Captions, error) {
	ids, on, err := model.IDs(on)
	if err != nil {
		return nil, err
	}
	info := model.Info()
	purpose, fill := grid.ForTable, (*captionList).readTitles
	switch groups := on == eigenpair.SideGroups; {
	case info.Kind == eigenpair.KindText && groups:
		purpose, fill = grid.ForText, (*captionList).readMessages
	case info.Kind == eigenpair.KindBaskets && groups:
		purpose, fill = grid.ForBaskets, (*captionList).readBaskets
	case info.Kind == eigenpair.KindCounts && groups:
		opts.Dialect = model.Dialect()
		fill = (*captionList).readCounts
	case info.Kind == eigenpair.KindTable:
		opts.Like = model.Columns()
		fill = (*captionList).readRows
	}
	return readSource(ctx, path, opts, purpose, func(s *grid.Source) (*Captions, error) {
		s.MayBeCounts = info.Kind == eigenpair.KindCounts
		g, err := openGrid(s)
		if err != nil {
			return nil, err
		}
		list := &captionList{grid: g, Captions: Captions{Cells: map[string][]string{}}}
		if err := fill(list); err != nil {
			return nil, err
		}
		return &list.Captions, list.cover(ids, on)
	})
}

// A captionList is captions that are being read.
type captionList struct {
	Captions
	grid     *grid.Grid
	first    string // id
	numbered bool   // whether the ids are places in the file
}

// add keeps an id's first caption.
func (l *captionList) add(id string, cells ...string) error {
	if l.Cells[id] != nil {
		return nil
	}
	all := strings.Clone(strings.Join(cells, "")) // a copy of each cell would be slow for a wide table
	size := bytesPerID*(1+len(cells)) + len(id) + len(all)
	for i, cell := range cells {
		cells[i], all = all[:len(cell)], all[len(cell):]
	}
	id = strings.Clone(id)
	l.first = cmp.Or(l.first, id)
	l.Cells[id] = cells
	return l.grid.Hold(size)
}

// cover refuses a file that is not about these ids, and notes those that it lacks.
func (l *captionList) cover(ids []string, on eigenpair.Side) error {
	missing := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return l.Cells[id] != nil })
	switch {
	case len(missing) == 0:
	case l.numbered:
		return fmt.Errorf("it lacks some of the model's %s (%s), since its ids are places in the file, from %s; "+
			"give the file that the model was made from, and any `ID` that was given then",
			on, fault.Examples(missing), l.first)
	case len(missing) == len(ids):
		return fmt.Errorf("none of its ids, such as %s, is among the model's %s (%s); `ID` names the column of ids",
			grid.Quote(l.first), on, fault.Examples(ids))
	default:
		given := ident.RangeOf(nil, slices.Collect(maps.Keys(l.Cells)))
		if err := ident.RefuseShift("its ids", given, "the model's "+string(on), ident.RangeOf(nil, ids)); err != nil {
			return err
		}
		l.grid.Notef("it has nothing for %d of the model's %d %s: %s",
			len(missing), len(ids), on, fault.Examples(missing))
	}
	return nil
}

func (l *captionList) readMessages() error {
	g := l.grid
	rest, given, err := newCandidates(g)
	if err != nil {
		return err
	}
	id, message, err := chooseMessageColumns(rest, given)
	if err != nil {
		return err
	}
	if g.Format != text.PlainFormat {
		return l.readColumns(id, []int{message}, "text")
	}
	g.Assume("one message a line, whose id is its line number")
	l.Names = []string{"text"}
	l.numbered = true
	return g.Each(func() error { return l.add(strconv.Itoa(g.Line()), g.Text(message)) })
}

func (l *captionList) readBaskets() error {
	baskets, err := readBaskets(l.grid)
	if err != nil {
		return err
	}
	return l.addMembers(baskets, "items")
}

// readCounts lists each row's features, unless the file has titles.
func (l *captionList) readCounts() error {
	if g := l.grid; !g.WantsCounts() || g.Found.Form != grid.ListForm && !g.Model.HasNames(g.Names) {
		return l.readTitles()
	}
	rows, err := readTableOrCounts(l.grid)
	if err != nil {
		return err
	}
	return l.addMembers(rows.(*eigenpair.Groups), "features")
}

func (l *captionList) addMembers(baskets *eigenpair.Groups, name string) error {
	items := make([][]string, len(baskets.GroupIDs))
	for i, basket := range baskets.Group {
		items[basket] = append(items[basket], baskets.ItemIDs[baskets.Item[i]])
	}
	l.Names = []string{name}
	for i, id := range baskets.GroupIDs {
		if err := l.add(id, strings.Join(items[i], ", ")); err != nil {
			return err
		}
	}
	return nil
}

func (l *captionList) readRows() error {
	rest, id, err := chooseFeatureColumns(l.grid, role.ID)
	if err != nil {
		return err
	}
	if len(l.grid.Columns) == 0 {
		slices.Sort(rest.columns)
	}
	return l.readColumns(id, rest.columns, "")
}

// readTitles takes the first column for the ids, unless another is named as them.
func (l *captionList) readTitles() error {
	rest, id, err := chooseFeatureColumns(l.grid, role.Thing)
	if err != nil {
		return err
	}
	if id == noColumn && len(rest.columns) > 1 {
		id = rest.takeAt(0)
	}
	if id == noColumn {
		return errors.New("expected a column of ids and one of titles, as in \"id,title\"")
	}
	return l.readColumns(id, rest.columns, "title")
}

// readColumns reads some cells of each row. A lone column that the file does not name takes the usual name.
func (l *captionList) readColumns(idColumn int, columns []int, usualName string) error {
	g := l.grid
	if len(columns) == 0 {
		return errors.New("there is no column to show beside the ids")
	}
	if len(columns) > 1 {
		usualName = ""
	}
	for _, column := range columns {
		l.Names = append(l.Names, cmp.Or(g.ColumnName(column), usualName, grid.PositionalName(column)))
	}
	g.Assume("showing %s, %s", grid.QuoteSome(l.Names), describeIDs(g, idColumn))
	l.numbered = idColumn == noColumn
	return g.Each(func() error {
		cells := make([]string, len(columns))
		for i, column := range columns {
			cells[i] = g.Text(column)
		}
		if l.numbered {
			return l.add(g.RowID(), cells...)
		}
		return l.add(g.Text(idColumn), cells...)
	})
}

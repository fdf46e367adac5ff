package text

import (
	"regexp"
	"strings"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/ident"
)

var (
	// edgeListStart matches a first line that ends with a Python dictionary, and captures the separator before it.
	edgeListStart = regexp.MustCompile(`^(?:#.*\n)*[^{\r\n]+([ ,;|\t])\{(?:'.*)?\}[ \t]*(?:[\r\n]|$)`)
	edgeWeight    = regexp.MustCompile(`[{ ]'weight': (?:np\.\w+\()?'?([^,})']*)`)
)

// IsEdgeList reports whether the file is an edge list of networkx with attributes: a b {'weight': 2}.
func IsEdgeList(s *grid.Source) bool {
	return s.Purpose.Joins() && s.Separator == "" && edgeListStart.MatchString(s.Head())
}

// OpenEdgeList gives rows of two ids and a weight, which is 1 where there is none.
func OpenEdgeList(s *grid.Source) (*grid.Grid, error) {
	sep := edgeListStart.FindStringSubmatch(s.Head())[1]
	l, err := NewLines(s)
	if err != nil {
		return nil, err
	}
	rows := &edgeRows{delimited: newDelimited(l, noSeparator, false), between: sep}
	g := &grid.Grid{Source: s, Cursor: rows, Format: "networkx edge list, of whose attributes only the weight is read"}
	g.SetNames([]string{"source", "target", "weight"})
	return g, nil
}

// edgeRows is a cursor over the lines of an edge list.
type edgeRows struct {
	*delimited
	between string
}

func (e *edgeRows) Next() error {
	if err := e.delimited.Next(); err != nil {
		return err
	}
	for strings.HasPrefix(e.cells[0], "#") && !strings.Contains(e.cells[0], "{") {
		if err := e.delimited.Next(); err != nil {
			return err
		}
	}
	ids, attributes, _ := strings.Cut(e.cells[0], e.between+"{")
	weight := "1"
	if match := edgeWeight.FindStringSubmatch("{" + attributes); match != nil {
		weight = match[1]
	}
	e.cells = append(strings.Split(ident.Clean(ids), e.between), weight)
	return nil
}

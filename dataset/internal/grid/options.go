package grid

import (
	"strconv"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/fault"
)

// Options are the options of package dataset, which documents them.
type Options struct {
	Header    Header
	Columns   []string
	Encoding  string
	Separator string
	Decimal   DecimalMark
	Layout    Layout
	ID        string
	Ignore    []string
	Where     []string
	Sheet     string
	Array     string
	Model     *Dialect // of the data of the model that the file is for, or nil
	Like      []eigenpair.Column
	Progress  eigenpair.Progress
	Note      func(string)
	Assumed   func(g *Grid, line string) // if not nil, takes that line in place of Note
}

// Header says whether a file has a row of column names.
type Header int

// The choices, in the order of package dataset's.
const (
	HeaderAuto Header = iota
	HeaderPresent
	HeaderAbsent
)

// A Layout is the way in which rows give pairs.
type Layout string

// The layouts, as package dataset names them.
const (
	Pairs  Layout = "pairs"
	Lists  Layout = "lists"
	Matrix Layout = "matrix"
)

// HasLists reports whether the rows may be lists, of any length.
func (s *Source) HasLists() bool {
	return s.Layout == Lists || s.Layout == "" && s.Purpose == ForBaskets
}

// Limits. A file that exceeds one, or whose header says that it will, is refused.
const (
	MaxLineBytes  = 16 << 20      // of a line, or of a row with line ends in quotes
	MaxColumns    = 1 << 20       // cells in a row, and items in a basket
	MaxRows       = 1_000_000_000 // also of pairs and entries, so that ids fit in int32
	MaxCells      = 2_000_000_000 // of a table or of vectors
	MaxCategories = 1000          // in one column of a table
)

// Purpose is what a file is being read as.
type Purpose int

// The purposes.
const (
	ForPairs Purpose = iota
	ForGroups
	ForBaskets
	ForText
	ForLabels
	ForTable
	ForVectors
	ForIDs // those of an array, in a CSV file beside it
	ForQuestions
)

func (p Purpose) String() string {
	return [...]string{"pairs", "groups", "baskets", "text", "labels", "a table", "vectors", "ids", "answers"}[p]
}

// Joins reports whether each row joins two ids.
func (p Purpose) Joins() bool { return p == ForPairs || p == ForGroups }

// HasNumbers reports whether cells may be read as numbers.
func (p Purpose) HasNumbers() bool { return p != ForText && p != ForLabels && p != ForQuestions }

// The columns that an export puts around the numbers.
const (
	IDName         = "id"
	LabelName      = "label"
	ConfidenceName = "confidence"
	AcceptedName   = "accepted"
)

// ExportNames returns the names of the columns of v.
func ExportNames(v *eigenpair.Vectors) []string {
	names := []string{IDName}
	for i := range v.K {
		names = append(names, "f"+strconv.Itoa(i+1))
	}
	if v.Labels != nil {
		names = append(names, LabelName)
	}
	if v.Confidences != nil {
		names = append(names, ConfidenceName)
	}
	if v.Accepted != nil {
		names = append(names, AcceptedName)
	}
	return names
}

// ParseSizes parses the sizes in a header.
func ParseSizes(fields []string) ([]int, error) {
	sizes := make([]int, len(fields))
	for i, field := range fields {
		size, err := strconv.ParseUint(field, 10, 31)
		if err != nil {
			return nil, fault.Limitf("the header claims a size of %s, not a whole number up to the limit of %d",
				Quote(field), MaxRows)
		}
		sizes[i] = int(size)
	}
	return sizes, nil
}

// CheckShape refuses the shape that a header claims if it is empty or beyond the limits.
func CheckShape(rows, columns int) error {
	switch {
	case rows == 0 || columns == 0:
		return ErrNoRows
	case rows > MaxRows:
		return fault.Limitf("the header claims more rows than the limit of %d", MaxRows)
	case columns > MaxColumns:
		return fault.Limitf("the header claims more columns than the limit of %d", MaxColumns)
	case int64(rows)*int64(columns) > MaxCells:
		return fault.Limitf("the header claims %d × %d cells, more than the limit of %d", rows, columns, MaxCells)
	}
	return nil
}

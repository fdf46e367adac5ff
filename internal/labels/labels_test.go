package labels

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair/internal/dense"
)

// inTurn labels things with the classes c0, c1 and so on, in turn.
func inTurn(things, classes int) *Set {
	s := &Set{}
	for class := range classes {
		s.Classes = append(s.Classes, fmt.Sprint("c", class))
	}
	for i := range things {
		s.Members = append(s.Members, Member{int32(i), int32(i % classes)})
	}
	return s
}

// coins returns columns of random bits.
func coins(things, count int) (columns []Column) {
	stream := rand.New(rand.NewPCG(1, 2))
	for j := range count {
		cells := make([]float32, things)
		for i := range cells {
			cells[i] = float32(stream.IntN(2))
		}
		columns = append(columns, Column{Name: fmt.Sprint("x", j), Cell: func(i int) float32 { return cells[i] }})
	}
	return columns
}

// marking returns the one-hot columns of some of the classes of inTurn.
func marking(classes int, marked ...int) (columns []Column) {
	for _, class := range marked {
		columns = append(columns, Column{Name: fmt.Sprint("is", class), Cell: func(i int) float32 {
			if i%classes == class {
				return 1
			}
			return 0
		}})
	}
	return columns
}

func TestLeaksAreToldFromChance(t *testing.T) {
	bits := func(things int) *Set {
		s := inTurn(things, 2)
		s.Classes = []string{"0", "1"}
		return s
	}
	named := Column{Name: "kind", Categories: []string{"C0", "C1"}}
	named.Cell = func(i int) float32 { return float32(i % 2) }
	anyCase := Column{Name: "churn", Categories: []string{"No", "Yes", "no", "YES"}}
	anyCase.Cell = func(i int) float32 { return float32(i % 4) }
	for name, c := range map[string]struct {
		set     *Set
		columns []Column
		ignore  string
	}{
		"equal by chance":       {bits(6), append(coins(6, 100), marking(2, 1)...), ""},
		"equal beyond chance":   {bits(40), append(coins(40, 100), marking(2, 1)...), "is1"},
		"few, by name":          {inTurn(4, 2), append(coins(4, 100), named), "kind"},
		"in any letter case":    {bits(40), []Column{anyCase}, "churn"},
		"one-hot":               {inTurn(60, 3), append(coins(60, 20), marking(3, 0, 1, 2)...), "is0,is1,is2"},
		"first dropped":         {inTurn(60, 4), append(coins(60, 20), marking(4, 1, 2, 3)...), "is1,is2,is3"},
		"two of five classes":   {inTurn(60, 5), append(coins(60, 20), marking(5, 1, 2)...), ""},
		"one-hot by chance":     {inTurn(6, 3), append(coins(6, 100), marking(3, 0, 1, 2)...), ""},
		"nothing but the coins": {inTurn(60, 3), coins(60, 100), ""},
	} {
		err := c.set.RefuseLeakedColumns(c.columns)
		if (err != nil) != (c.ignore != "") || err != nil && !strings.Contains(err.Error(), `"`+c.ignore+`"`) {
			t.Errorf("%s: got %v, want to ignore %q", name, err, c.ignore)
		}
	}
}

func TestNumbersAreReadAsPeopleWriteThem(t *testing.T) {
	for written, want := range map[string][]float64{
		"$38|-$4|$-5|$1,200.50":     {38, -4, -5, 1200.5},
		"38%|2,5 %|−1%":             {38, 2.5, -1},
		"1.200,50 €|1 200 €":        {1200.5, 1200},
		"1 month|12 months":         {1, 12},
		"1e3|.5|1,200,000|1.25|36.": {1000, 0.5, 1.2e6, 1.25, 36},
		"12a|12b":                   nil,
		"c1|c2":                     nil,
		"1.2.3|1.2.4":               nil,
		"1|inf":                     nil,
	} {
		got, numeric := asNumbers(strings.Split(written, "|"))
		if numeric != (want != nil) || numeric && !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v; want %v", written, got, numeric, want)
		}
	}
}

func TestPricesAndPercentagesAreQuantities(t *testing.T) {
	for _, format := range []string{"$%d", "%d%%", "%d €"} {
		s := inTurn(60, 30)
		for class := range s.Classes {
			s.Classes[class] = fmt.Sprintf(format, class)
		}
		if !s.MayBeQuantity() || s.RefuseQuantity(nil, dense.Matrix{}) == nil {
			t.Errorf("labels such as %s are taken for classes", s.Classes[7])
		}
	}
}

// Whatever strconv reads as a plain decimal number has the same value here.
func FuzzAsNumbers(f *testing.F) {
	for _, seed := range []string{"1.250", "-$1,200.50", "1e3", "12 kg", ".5"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, class string) {
		got, numeric := asNumbers([]string{class})
		want, err := strconv.ParseFloat(class, 64)
		if err == nil && strings.Trim(class, "0123456789.eE+-") == "" && (!numeric || got[0] != want) {
			t.Errorf("got %v, %v; want %v", got, numeric, want)
		}
	})
}

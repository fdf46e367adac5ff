package dataset

import (
	"slices"
	"strings"
	"testing"
)

func TestTimesInEveryUsualSpelling(t *testing.T) {
	const noon = 1291204800 // on 1 December 2010, in UTC
	for _, cells := range [][2]string{
		{"1291204800", "1292241600"},
		{"2010-12-01 12:00", "2010-12-13T12:00:00.000"},
		{"2010-12-01T13:00:00+01:00", "2010-12-13 12:00:00 UTC"},
		{"12/1/2010 12:00", "12/13/2010 12:00"},
		{"01.12.2010 12:00:00", "13.12.2010 12:00:00"},
		{"1-Dec-10 12:00 PM", `"Dec 13, 2010 12:00 PM"`},
	} {
		content := "user,item,n,when\nu,a,2," + cells[0] + "\nu,b,0,\nv,b,1," + cells[1] + "\n"
		got, err := ReadGroups(t.Context(), tempFile(t, "orders.csv", content), Options{Time: "when"})
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(got.Times, []float64{noon, noon + 12*86400}) || !slices.Equal(got.Weights, []float32{2, 1}) {
			t.Errorf("%q gives times %v and weights %v", cells, got.Times, got.Weights)
		}
	}
}

func TestTimesThatCannotBeUsed(t *testing.T) {
	for rows, words := range map[string]string{
		"u,a,01/12/2010\nu,b,02/12/2010": "the day or the month first",
		"u,a,13/12/2010\nu,b,12/13/2010": `line 3: the time "12/13/2010"`,
		"u,a,5\nu,b,":                    `"when!="`,
		"u,a,5\nu,b,soon":                "cannot be read",
	} {
		_, err := ReadGroups(t.Context(), tempFile(t, "orders.csv", "user,item,when\n"+rows), Options{Time: "when"})
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%q: got %v, want %q", rows, err, words)
		}
	}
	if _, err := ReadPairs(t.Context(), tempFile(t, "pairs.csv", "a,b,1\n"), Options{Time: "3"}); err == nil {
		t.Error("pairs take times")
	}
}

func TestListsOfIDs(t *testing.T) {
	for _, content := range []string{
		"whole milk\nbrown bread\n",
		"\ufeffwhole milk\r\n\r\n brown bread",
		"price,sku\n1.5,whole milk\n2,brown bread\n",
		"whole milk,\"Milk, whole\"\nbrown bread,Bread\n",
		"whole milk,3\nbrown bread,4\n",
		"\"whole milk\"\n\"brown bread\"\n",
	} {
		got, err := ReadIDs(t.Context(), tempFile(t, "stock.csv", content), Options{})
		if !slices.Equal(got, []string{"whole milk", "brown bread"}) {
			t.Errorf("%q gives %q, %v", content, got, err)
		}
	}
}

func TestPairsToScoreKeepEveryRow(t *testing.T) {
	first, second, err := ReadIDPairs(t.Context(), tempFile(t, "pairs.tsv", "a\tb\t0\nb\tc\t1\na\tb\t0\n"), Options{})
	if !slices.Equal(first, []string{"a", "b", "a"}) || !slices.Equal(second, []string{"b", "c", "b"}) {
		t.Errorf("got %q and %q, %v", first, second, err)
	}
}

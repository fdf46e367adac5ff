package dataset

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
)

// forModelOf returns the options that read new data for a model of the given file.
func forModelOf(t *testing.T, kind eigenpair.Kind, content string, opts Options) Options {
	t.Helper()
	path := tempFile(t, "own", content)
	switch kind {
	case eigenpair.KindPairs:
		return Options{Dialect: must(t, ReadPairs, path, opts).Dialect}
	case eigenpair.KindGroups:
		return Options{Dialect: must(t, ReadGroups, path, opts).Dialect}
	case eigenpair.KindBaskets:
		return Options{Dialect: must(t, ReadBaskets, path, opts).Dialect}
	case eigenpair.KindText:
		return Options{Dialect: must(t, ReadText, path, opts).Dialect}
	}
	table := must(t, ReadTable, path, opts)
	return Options{Dialect: table.Dialect, Like: table.Columns}
}

func must[T any](t *testing.T, read func(context.Context, string, Options) (T, error), path string, opts Options) T {
	t.Helper()
	result, err := read(t.Context(), path, opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestNewDataIsReadAsTheModelsOwnWas(t *testing.T) {
	readers := map[eigenpair.Kind]reader{
		"pairs": asPairs, "groups": asGroups, "baskets": asBaskets, "text": asText, "table": asTable,
	}
	latin := Options{Encoding: "latin1"}
	for _, c := range []struct {
		kind eigenpair.Kind
		own  string
		opts Options
		new  fileCase
	}{
		{"baskets", "green tea,milk\ntea\n", Options{}, ok("one item", "green tea\n", "1>green tea")},
		{"baskets", "a;b,c\nd,e\n", Options{}, ok("a semicolon in an item", "a;b\n", "1>a;b")},
		{"baskets", "a,b\nc,d\n", Options{}, ok("another separator", "a;b\nc\n", "1>a | 1>b | 2>c")},
		{"baskets", numbered("i%d x\n", 20) + "a,b c\n", Options{}, ok("a comma in an item", "a,b\n", "1>a,b")},
		{"baskets", "nan,dal\nrice\n", Options{}, ok("no padding", "rice,nan\n", "1>rice | 1>nan")},
		{"baskets", "t1,a,b\nt2,c\n", Options{ID: "1"}, ok("ids", "t9,a\n", "t9>a")},
		{"baskets", "order_id,item1,item2\no,a,b\n", Options{}, ok("no ids", "a,b,c\n", "1>a | 1>b | 1>c")},
		{"baskets", "a,b,c\n0,1,1\n1,0,1\n", Options{}, ok("a row of a matrix", "c,b,a\n1,2,0\n", "2>c:1 | 2>b:2")},
		{"baskets", "a,b,c\n0,1,1\n1,0,1\n", Options{},
			ok("lists for a matrix", "a,b,c\nb\n", "1>a | 1>b | 1>c | 2>b")},
		{"pairs", "a,_x b\nb c\nc d\nd e\n", Options{}, ok("a comma in an id", "a,_x c\n", "a,_x>c")},
		{"pairs", "a\tb\n", Options{}, ok("another separator.csv", "a,c\n", "a>c")},
		{"pairs", "a r b\n", columns("1", "3"), ok("columns", "c r d\n", "c>d")},
		{"pairs", "a b c\nb c\n", Options{Layout: LayoutLists}, ok("lists", "d a b\n", "d>a | d>b")},
		{"pairs", "a b c\nb c\n", Options{Layout: LayoutLists}, ok("no lists", "from,to,count\na,b,2\n", "a>b:2")},
		{"pairs", "hunter,prey\nfox,hen\n", Options{Header: HeaderPresent}, ok("header", "hunter,prey\na,b\n", "a>b")},
		{"pairs", "1,2\n", Options{}, ok("whole ids", "1.0,3.0\n", "1>3")},
		{"pairs", "Jos\xe9,b\n", latin, ok("encoding", "Jos\xe9,c\n", "José>c")},
		{"pairs", "Jos\xe9,b\n", latin, ok("UTF-8", "José,c\n", "José>c")},
		{"groups", "x,shop,good\n1,s,g\n", columns("shop", "good"), ok("moved", "good,y,shop\ng,1,t\n", "t>g")},
		{"text", "hello there\n", Options{}, ok("alike by chance", "hi, a\nhi, b\n", "1>hi | 1>a | 2>hi | 2>b")},
		{"text", "v1,v2\nham,a\n", columns("v2"), ok("table", "v1,v2\nspam,b\n", "0>b")},
		{"text", "v1,v2\nham,a\n", columns("v2"), ok("plain", "hi, you\n", "1>hi | 1>you")},
		{"text", "ham\ta\nspam\tb\n", columns("2"), ok("labelled", "spam\tc\n", "0>c")},
		{"text", "__label__a x y\n", columns("2"), ok("fastText", "__label__b z\n", "0>z")},
		{"table", "x;y\n0,5;1\n", Options{}, ok("decimal comma", "x;y\n1,250;2\n", "x,y | 0[1.25 2]")},
		{"table", "x;y\n0.5;1\n", Options{}, ok("decimal point", "x;y\n1.250;2\n", "x,y | 0[1.25 2]")},
		{"table", "x;y\n0,5;1\n", Options{}, refused("other mark", "x;y\n1.250;0.5\n", 2, "`Decimal: point`")},
		{"table", "who,x,y\na,1,k\n", Options{ID: "who", Ignore: []string{"y"}},
			ok("no header", "b,2,k\n", "x | b[2]")},
		{"table", "a,1,2\nb,3,4\n", Options{ID: "1", Ignore: []string{"column 2"}},
			ok("no names", "c,5,6\n", "column 3 | c[6]")},
		{"table", "t,x\n1700000001,1\n1700000002,5\n", Options{}, ok("offset", "t,x\n1700000004,2\n", "t,x | 0[3 2]")},
	} {
		check(t, readers[c.kind], []fileCase{c.new.with(forModelOf(t, c.kind, c.own, c.opts))})
	}
}

func TestLabelsInTheModelsTableHaveItsIDs(t *testing.T) {
	const table = "income,who,churn\n31,a,yes\n57,b,no\n"
	for want, opts := range map[string]Options{"=yes | =no": {}, "a=yes | b=no": {ID: "who"}} {
		opts = Options{Dialect: forModelOf(t, eigenpair.KindTable, table, opts).Dialect, Columns: []string{"churn"}}
		check(t, asLabels, []fileCase{ok("churn", table, want).with(opts)})
	}
}

func TestLargeNumbersKeepTheirDifferences(t *testing.T) {
	for _, start := range []int64{1_700_000_000, 1_700_000_000_000, -1_700_000_000_000_000} {
		var content strings.Builder
		content.WriteString("at,plain\n,7.1\n")
		for i := range int64(1500) {
			fmt.Fprintf(&content, "%d,7.1\n", start+i)
		}
		table := must(t, ReadTable, tempFile(t, "times.csv", content.String()), Options{})
		for i, row := range slices.Collect(slices.Chunk(table.Values, 2))[1:] {
			if table.Columns[0].Offset+float64(row[0]) != float64(start)+float64(i) || row[1] != 7.1 {
				t.Fatalf("row %d is %v, above %v", i, row, table.Columns)
			}
		}
	}
}

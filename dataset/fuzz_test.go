package dataset

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/sheet"
)

var readers = map[grid.Purpose]reader{
	grid.ForPairs: asPairs, grid.ForGroups: asGroups, grid.ForBaskets: asBaskets, grid.ForText: asText,
	grid.ForLabels: asLabels, grid.ForTable: asTable, grid.ForVectors: asVectors, grid.ForQuestions: asQuestions,
}

// survive requires that content is read, or refused as bad input. Spelling a result
// visits every index in it.
func survive(t *testing.T, content []byte, opts Options, purposes ...grid.Purpose) {
	path := tempFile(t, "fuzz", string(content))
	opts.Note = func(string) {}
	for _, p := range purposes {
		got, err := readers[p](t.Context(), path, opts)
		if _, bad := errors.AsType[*eigenpair.InputError](err); !bad && (err != nil || got == "") {
			t.Fatalf("purpose %d: got %q, %v", p, got, err)
		}
	}
}

func seeds(cases ...[]fileCase) (contents []string) {
	for _, c := range slices.Concat(cases...) {
		if len(c.content) < 500 {
			contents = append(contents, c.content)
		}
	}
	return contents
}

// fuzzFormat fuzzes files that start with magic.
func fuzzFormat(f *testing.F, magic string, contents []string) {
	contents = append(contents, seeds(hugeClaims)...)
	for i, content := range contents {
		if rest, ok := strings.CutPrefix(content, magic); ok && len(rest) < 10_000 {
			f.Add([]byte(rest), uint8(i%8)*uint8(i%3))
		}
	}
	choices := []Options{
		{}, {Header: HeaderPresent}, {Header: HeaderAbsent}, columns("2", "1"), {ID: "2", Ignore: []string{"1"}},
		{Like: []eigenpair.Column{{Name: "x"}, {Name: "y", Categories: []string{"a"}}}}, {Encoding: "latin1"},
		columns("2"),
		{Layout: LayoutMatrix}, {Layout: LayoutLists}, {Layout: LayoutPairs}, multiLabel, where("2>0"), where("1!=a"),
		{Separator: "::"}, {Separator: "none"}, {Decimal: "comma"},
	}
	f.Fuzz(func(t *testing.T, rest []byte, choice uint8) {
		survive(t, append([]byte(magic), rest...), choices[int(choice)%len(choices)],
			grid.ForPairs, grid.ForGroups, grid.ForBaskets, grid.ForText, grid.ForLabels, grid.ForTable,
			grid.ForVectors, grid.ForQuestions)
	})
}

func FuzzDelimited(f *testing.F) {
	fuzzFormat(f, "", seeds(troubleCases, basketCases, messageCases, labelCases, tableCases,
		vectorCases, questionCases))
}

func FuzzLayouts(f *testing.F) {
	fuzzFormat(f, "", seeds(pairLayoutCases, groupLayoutCases, basketLayoutCases, labelLayoutCases, tableLayoutCases))
}

func FuzzEdgeList(f *testing.F) { fuzzFormat(f, "a b {", seeds(pairLayoutCases)) }

func FuzzFields(f *testing.F) {
	fuzzFormat(f, "", []string{"ham\ta\nspam\tb\n", "__label__a b\n", "a, b,0\nc,0\n", "[a] b\n[a] c\n"})
}

func FuzzFeatures(f *testing.F) {
	for _, seed := range []string{
		"id,feature,value\na,x,2\na,y,1\n", "a x\na y\nb x\n", "id,x,y\na,1,red\n", "1 1:1 2:2\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		got, err := ReadFeatures(t.Context(), tempFile(t, "fuzz", content), Options{})
		if _, bad := errors.AsType[*eigenpair.InputError](err); !bad && (err != nil || got == nil) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

// A model's record of how its data was read comes from a file too.
func FuzzDialect(f *testing.F) {
	for _, d := range []grid.Dialect{
		{Separator: ",", Names: []string{"a", "b"}, Width: 2, Columns: []int{2, 1}},
		{Separator: "\t", Rows: true, Width: 2, ID: 1, Columns: []int{2}, Decimal: grid.DecimalComma},
		{Separator: " ", Layout: grid.Lists, InItems: ",", Encoding: "latin1"},
		{Layout: grid.Matrix, Plain: true},
	} {
		record, err := json.Marshal(d)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(record), "a,b\n1,2\n")
		f.Add(string(record), "x\t1,5\n")
	}
	f.Fuzz(func(t *testing.T, record, content string) {
		survive(t, []byte(content), Options{Dialect: eigenpair.Dialect(record)}, grid.ForPairs, grid.ForGroups,
			grid.ForBaskets, grid.ForText, grid.ForLabels, grid.ForTable)
	})
}

// A number comes back from each of its notations.
func FuzzNotation(f *testing.F) {
	f.Add(int32(1250), uint16(5), uint8(0))
	f.Add(int32(-1234567), uint16(250), uint8(3))
	f.Fuzz(func(t *testing.T, whole int32, fraction uint16, choice uint8) {
		n := []struct{ name, mark, group string }{
			{"point", ".", ","}, {"point", ".", "'"}, {"point", ".", ""},
			{"comma", ",", "."}, {"comma", ",", "\u202f"}, {"comma", ",", ""},
		}[choice%6]
		cell := strconv.Itoa(int(whole))
		want, _ := strconv.ParseFloat(fmt.Sprint(cell, ".", fraction), 64)
		for at := len(cell) - 3; at > grid.OneIf(whole < 0); at -= 3 {
			cell = cell[:at] + n.group + cell[at:]
		}
		if fraction > 0 {
			cell += fmt.Sprint(n.mark, fraction)
		}
		ok("", "", fmt.Sprintf("x,y | 0[%v 1]", float32(want))).with(Options{Decimal: n.name, Separator: ";"}).
			verify(t, asTable, tempFile(t, "number", "x;y\n"+cell+";1\n"))
	})
}

func FuzzNpy(f *testing.F) { fuzzFormat(f, "\x93NUMPY", seeds(arrayCases)) }
func FuzzIDX(f *testing.F) {
	fuzzFormat(f, "\x00\x00", []string{"\x00\x00\x08\x01\x00\x00\x00\x02\x09\x00"})
}
func FuzzMatrixMarket(f *testing.F) { fuzzFormat(f, "%%MatrixMarket matrix ", seeds(marketCases)) }
func FuzzWord2vec(f *testing.F)     { fuzzFormat(f, "2 ", seeds(vectorCases, word2vecCases)) }

func FuzzPlainNumber(f *testing.F) {
	for _, seed := range []string{"0", "-0.25", "1.", ".5", "1..", "1.2.", "-", "123456789.01234", "1e3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		got, ok := grid.PlainNumber(cell)
		want, err := strconv.ParseFloat(cell, 64)
		if ok && (err != nil || math.Float64bits(got) != math.Float64bits(want)) {
			t.Errorf("got %v, want %v, %v", got, want, err)
		}
	})
}

// Whatever the sheet writer is given, the reader gives back.
func FuzzSheetRoundTrip(f *testing.F) {
	for i, id := range awkwardVectors.IDs {
		f.Add(id, awkwardVectors.IDs[(i+1)%len(awkwardVectors.IDs)], i%2 == 0)
	}
	f.Add("a", "b\tc\nd\te\nf\tg", false)
	f.Add("a", "b,c\nd,e\nf,g", true)
	f.Fuzz(func(t *testing.T, id, class string, tabs bool) {
		clean := func(text string) string {
			return ident.Clean(strings.ReplaceAll(strings.ToValidUTF8(text, "?"), "\x00", "?"))
		}
		id, class = clean(id), clean(class)
		if id == "" || class == "" || id == grid.IDName && class == grid.LabelName {
			t.Skip("not a label")
		}
		var file bytes.Buffer
		w := sheet.NewWriter(&file, ",\t"[grid.OneIf(tabs)])
		w.Row(grid.IDName, grid.LabelName)
		w.Row(id, class)
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
		fileCase{want: id + "=" + grid.SpellWhole(class), opts: Options{AllClasses: true}}.verify(t, asLabels,
			tempFile(t, "labels", file.String()))
	})
}

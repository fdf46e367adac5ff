package dataset

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/fault"
)

// parquetOf returns a file of some rows.
func parquetOf[Row any](rows []Row, options ...parquet.WriterOption) string {
	var file bytes.Buffer
	if err := parquet.Write(&file, rows, options...); err != nil {
		panic(err)
	}
	return file.String()
}

// indexed describes the index of a data frame, as pandas does.
func indexed(levels string) parquet.WriterOption {
	return parquet.KeyValueMetadata("pandas", `{"index_columns": [`+levels+`]}`)
}

func counter(name string, start, stop, step int) parquet.WriterOption {
	return indexed(fmt.Sprintf(`{"kind": "range", "name": %s, "start": %d, "stop": %d, "step": %d}`,
		name, start, stop, step))
}

func TestAPandasIndexNamesTheRows(t *testing.T) {
	type point struct{ X, Y int32 }
	points := []point{{5, 6}, {7, 8}}
	named := parquetOf(points, indexed(`"Y"`))
	check(t, asTable, []fileCase{
		{name: "plain", content: parquetOf(points, counter("null", 0, 2, 1)), want: "X,Y | 0[5 6] | 1[7 8]"},
		{name: "named range", content: parquetOf(points, counter(`"no"`, 1, 3, 1)), want: "X,Y | 1[5 6] | 2[7 8]"},
		{name: "slice", content: parquetOf(points, counter("null", 9, 4, -3)), want: "X,Y | 9[5 6] | 6[7 8]"},
		{name: "stale range", content: parquetOf(points, counter("null", 3, 9, 1)), want: "X,Y | 0[5 6] | 1[7 8]"},
		{name: "column", content: named, want: "X | 6[5] | 8[7]"},
		{name: "another id", content: named, opts: Options{ID: "X"}, want: "Y | 5[6] | 7[8]"},
		{name: "a model's feature", content: named, want: "X,Y | 0[5 6] | 1[7 8]",
			opts: Options{Like: []eigenpair.Column{{Name: "X"}, {Name: "Y"}}}},
		{name: "levels", content: parquetOf(points, indexed(`"X", "Y"`)), fails: true, want: "`ID: X`"},
	})
	check(t, asLabels, []fileCase{{name: "labels", content: named, want: "6=5 | 8=7"}})

	type tally struct{ Times, U, V int32 }
	tallies := []tally{{2, 10, 11}, {1, 10, 12}}
	check(t, asPairs, []fileCase{
		{name: "grouped", content: parquetOf(tallies, indexed(`"U", "V"`)), want: "10>11:2 | 10>12:1"},
		{name: "one level", content: named, want: "6>5 | 8>7"},
		{name: "slice", content: parquetOf(points, counter("null", 4, 6, 1)), want: "5>6 | 7>8"},
		{name: "an id or not", content: parquetOf(tallies, indexed(`"V"`)), fails: true,
			want: "`Columns: V,Times` reads it, and `Columns: Times,U` does not"},
		{name: "numbers stay", content: parquetOf(points, counter(`"no"`, 1, 3, 1)), opts: columns("2", "1"),
			want: "6>5 | 8>7"},
	})
}

type (
	embedded struct {
		ID        string    `parquet:"id"`
		Embedding []float32 `parquet:"embedding,list,optional"`
		Year      int32     `parquet:"year"`
	}
	orderLine struct {
		SKU string `parquet:"sku,dict"`
		Qty int32  `parquet:"qty"`
	}
	order struct {
		Lines []orderLine `parquet:"lines,list"`
		ID    string      `parquet:"id"`
	}
)

var orders = []order{{[]orderLine{{"tea", 2}}, "o1"}, {nil, "o2"}, {[]orderLine{{"jam", 1}, {"tea", 3}}, "o3"}}

func TestParquetLists(t *testing.T) {
	late := parquetOf([]embedded{{"a", nil, 1}, {"b", []float32{1, 2}, 2}})
	ragged := parquetOf([]embedded{{"a", []float32{1}, 1}, {"b", []float32{1, 2}, 2}})
	check(t, asTable, []fileCase{
		{name: "null first", content: late, want: "embedding[0],embedding[1],year | a[NaN NaN 1] | b[1 2 2]"},
		{name: "named", content: late, opts: columns("embedding"),
			want: "embedding[0],embedding[1] | a[NaN NaN] | b[1 2]"},
		{name: "ragged", content: ragged, fails: true, want: `row 2: "embedding" has 2 values`},
		{name: "ragged and unread", content: ragged, opts: Options{Ignore: []string{"embedding"}},
			want: "year | a[1] | b[2]"},
	})

	type basket struct {
		Items []string `parquet:"items,list"`
		Day   string   `parquet:"day"`
		ID    string   `parquet:"id"`
	}
	type counts struct{ Counts map[string]int32 }
	baskets := parquetOf([]basket{{[]string{"tea"}, "Mon", "o1"}, {[]string{"jam", "egg"}, "Tue", "o2"}})
	check(t, asBaskets, []fileCase{
		{name: "id last", content: baskets, want: "o1>tea | o2>jam | o2>egg"},
		{name: "with a cell", content: baskets, opts: columns("day", "items"),
			want: "o1>Mon | o1>tea | o2>Tue | o2>jam | o2>egg"},
		{name: "structs", content: parquetOf(orders), fails: true,
			want: "`Columns: lines.sku` or `Columns: lines.qty`"},
		{name: "one of their fields", content: parquetOf(orders), opts: columns("lines.sku"),
			want: "o1>tea | o3>jam | o3>tea"},
		{name: "map", content: parquetOf([]counts{{map[string]int32{"tea": 2}}}), fails: true,
			want: "`Columns: Counts.key`"},
	})
	check(t, asGroups, []fileCase{
		{name: "lists", content: baskets, opts: Options{Layout: LayoutLists}, want: "o1>tea | o2>jam | o2>egg"},
	})
}

func TestParquetFolders(t *testing.T) {
	type purchase struct{ Item string }
	type link struct{ A, B string }
	tea := []byte(parquetOf([]purchase{{"tea"}}))
	links := []byte(parquetOf([]link{{"x", "y"}}))
	for name, c := range map[string]struct {
		files map[string][]byte
		below string
		fileCase
	}{
		"keys": {
			files: map[string][]byte{"user=a%2Fb/0.parquet": tea, "user=c/0.parq": tea, "user=d/000_0": tea,
				"README": nil},
			fileCase: fileCase{want: "a/b>tea | c>tea | d>tea", note: `not Parquet: "README"`},
		},
		"periods":      {map[string][]byte{"year=2024/0.parquet": links}, "", fileCase{want: "x>y", note: `"year"`}},
		"named period": {map[string][]byte{"day=3/0.pq": links}, "", fileCase{want: "3>x", opts: columns("day", "A")}},
		"an id or not": {map[string][]byte{"shop=2/0.pq": links}, "",
			fileCase{fails: true, want: "`Columns: shop,A`"}},
		"other keys": {map[string][]byte{"a=1/0.pq": tea, "b=1/0.pq": tea}, "",
			fileCase{fails: true, want: "differ"}},
		"null key": {map[string][]byte{"u=__HIVE_DEFAULT_PARTITION__/0": tea}, "",
			fileCase{fails: true, want: "empty"}},
		"Delta Lake": {map[string][]byte{"0.pq": links, "_delta_log/0": nil}, "",
			fileCase{fails: true, want: "_delta_log"}},
		"within a lake": {map[string][]byte{"a=1/0": links, "_delta_log/0": nil}, "a=1",
			fileCase{fails: true, want: "Delta"}},
		"Iceberg": {
			map[string][]byte{"data/0.parquet": links, "metadata/v1.metadata.json": nil}, "data",
			fileCase{fails: true, want: "Iceberg"},
		},
	} {
		t.Run(name, func(t *testing.T) { c.verify(t, asGroups, filepath.Join(writeFolder(t, c.files), c.below)) })
	}
}

func TestPartsThatCountPastNineNeedIDs(t *testing.T) {
	type row struct{ Y, X int32 }
	folder := func(format string) string {
		files := map[string][]byte{}
		for i := range int32(3) {
			files[fmt.Sprintf(format, 8+i)] = []byte(parquetOf([]row{{20 + i, 7}}))
		}
		return writeFolder(t, files)
	}
	counted := folder("part.%d.parquet")
	refused := fileCase{fails: true, want: `"part.10.parquet" comes before "part.8.parquet" by name`}
	refused.verify(t, asTable, counted)
	refused.opts = Options{Columns: []string{"X"}, Ignore: []string{"Y"}}
	refused.verify(t, asLabels, counted)
	fileCase{opts: Options{ID: "Y"}, want: "X | 20[7] | 21[7] | 22[7]"}.verify(t, asTable, counted)
	padded := fileCase{opts: columns("Y"), want: "Y | 0[20] | 1[21] | 2[22]"}
	padded.verify(t, asTable, folder("part.%02d.parquet"))
}

func TestALongCellIsRefusedOrKeptOnce(t *testing.T) {
	rows := func(size, count int) string {
		return tempFile(t, "long", parquetOf(slices.Repeat([]orderLine{{strings.Repeat("x", size), 1}}, count)))
	}
	long := rows(1<<20+1, 2)
	if _, err := ReadPairs(t.Context(), long, columns("1", "2")); !errors.Is(err, fault.ErrLimit) {
		t.Errorf("got error %v", err)
	}
	fileCase{opts: Options{Ignore: []string{"sku"}}, want: "0[1] | 1[1]"}.verify(t, asVectors, long)

	repeated := rows(1<<16, 1000)
	var err error
	used := allocated(func() { _, err = ReadPairs(t.Context(), repeated, columns("1", "2")) })
	if err != nil || used > 16<<20 {
		t.Errorf("got error %v after allocating %d bytes", err, used)
	}
}

func thriftInt(n int64) string { return string(binary.AppendVarint([]byte{0x15}, n)) }

// parquetFile returns a file of one column of int32 and one row, in pages whose sizes may lie.
func parquetFile(pages string, codec byte) string { return parquetRows(pages, codec, 1, "") }

func parquetRows(pages string, codec byte, rows int64, metadata string) string {
	long := func(n int64) string { return "\x16" + thriftInt(n)[1:] }
	size := long(int64(len(pages)))
	schema := "\x19\x2c\x48\x01r\x15\x02\x00\x15\x02\x25\x00\x18\x01x\x00"
	column := "\x26\x00\x1c\x15\x02\x19\x15\x00\x19\x18\x01x" + thriftInt(int64(codec)) + long(rows) + size + size +
		"\x26\x08\x00\x00"
	group := "\x19\x1c" + column + long(0) + long(rows) + "\x00"
	return withFooter(pages, thriftInt(1)+schema+long(rows)+"\x19\x1c"+group+metadata+"\x00")
}

func withFooter(pages, footer string) string {
	return "PAR1" + pages + footer + string(binary.LittleEndian.AppendUint32(nil, uint32(len(footer)))) + "PAR1"
}

func pageStart(kind, size int64, body string) string {
	return thriftInt(kind) + thriftInt(size) + thriftInt(int64(len(body)))
}

func dataPage(size, values, encoding int64, body string) string {
	return pageStart(0, size, body) + "\x2c" + thriftInt(values) + thriftInt(encoding) + thriftInt(3) + thriftInt(3) +
		"\x00\x00" + body
}

func dictionaryPage(values int64, body string) string {
	return pageStart(2, int64(len(body)), body) + "\x4c" + thriftInt(values) + thriftInt(0) + "\x00\x00" + body
}

const (
	seven     = "\x07\x00\x00\x00"
	sevenLZ4  = "\x40" + seven // four literal bytes
	legacyLZ4 = 5
)

var (
	emptyPageV2 = pageStart(3, 0, "") + "\x5c" + strings.Repeat(thriftInt(0), 6) + "\x00\x00"
	twoValues   = dictionaryPage(2, seven+"\x09\x00\x00\x00")
)

var pageCases = []fileCase{
	{name: "plain", content: parquetFile(dataPage(4, 1, 0, seven), 0), want: "0[7]"},
	{name: "zeros after the values", content: parquetFile(dataPage(7, 1, 0, seven+"\x00\x00\x00"), 0), want: "0[7]"},
	{name: "bare LZ4", content: parquetFile(dataPage(4, 1, 0, sevenLZ4), legacyLZ4), want: "0[7]"},
	{name: "Hadoop's LZ4", want: "0[7]",
		content: parquetFile(dataPage(4, 1, 0, "\x00\x00\x00\x04\x00\x00\x00\x05"+sevenLZ4), legacyLZ4)},
	{name: "empty page", content: parquetFile(emptyPageV2+dataPage(4, 1, 0, sevenLZ4), 7), want: "0[7]"},
	{name: "key without a value", content: parquetRows(dataPage(4, 1, 0, seven), 0, 1, "\x19\x1c\x18\x01k\x00"),
		want: "0[7]"},
	{name: "run without padding", want: "0[9] | 1[7]",
		content: parquetRows(twoValues+dataPage(4, 2, 8, "\x08\x03\x01\x00"), 0, 2, "")},
	{name: "run cut short", fails: true, want: "damaged",
		content: parquetRows(twoValues+dataPage(3, 2, 8, "\x08\x03\x01"), 0, 2, "")},
	{name: "beyond the dictionary", fails: true, want: "damaged",
		content: parquetFile(twoValues+dataPage(3, 1, 8, "\x08\x02\x02"), 0)},
	{name: "too few rows", content: parquetRows(dataPage(4, 1, 0, seven), 0, 2, ""), fails: true, want: "disagree"},
	{name: "too many rows", content: parquetFile(dataPage(8, 2, 0, seven+seven), 0), fails: true, want: "disagree"},
	{name: "LZO", content: parquetFile(dataPage(4, 1, 0, seven), 3), fails: true, want: "LZO"},
}

func TestParquetPages(t *testing.T) { check(t, asVectors, pageCases) }

// DuckDB puts up to 26 million values in a page, and writers that flush often make footers of 200,000 chunks.
func TestLargePagesAndFootersAreOpened(t *testing.T) {
	const values = 26_000_000
	run := string(binary.AppendUvarint([]byte{1}, values<<1)) + "\x01"
	page := parquetRows(twoValues+dataPage(int64(len(run)), values, 8, run), 0, values, "")
	_, err := ReadTable(t.Context(), tempFile(t, "page", page), Options{ID: "x", Columns: []string{"nothing"}})
	if !strings.Contains(fmt.Sprint(err), `no column "nothing"`) { // which is found once the first rows are read
		t.Errorf("a large page gives the error %v", err)
	}

	const groups = 200_000
	one := parquetFile(dataPage(4, 1, 0, seven), 0)
	start, group, _ := strings.Cut(one[strings.Index(one, "\x15\x02\x19\x2c"):len(one)-9], "\x19\x1c")
	empty := "\x19\x1c\x3c\x45\x00\x36\x00\x26\x00\x00\x00\x26\x00\x00"
	footer := start + string(binary.AppendUvarint([]byte("\x19\xfc"), groups+1)) + group + strings.Repeat(empty, groups)
	fileCase{want: "0[7]"}.verify(t, asVectors,
		tempFile(t, "footer", withFooter(dataPage(4, 1, 0, seven), footer+"\x00")))
}

// Pages have checksums. Other bytes, such as those of statistics, may change without harm.
func TestDamagedParquetIsAnError(t *testing.T) {
	want := randomVectors(5, 2)
	file := contentOf(t, export(t, "v.parquet", want))
	path := tempFile(t, "damaged", "")
	refused := 0
	for at := len("PAR1\x15"); at < len(file); at++ {
		damaged := []byte(file)
		damaged[at] ^= 0xff
		if err := os.WriteFile(path, damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := ReadVectors(t.Context(), path, Options{})
		if _, bad := errors.AsType[*eigenpair.InputError](err); bad {
			refused++
		} else if !reflect.DeepEqual(got, want) {
			t.Errorf("byte %d of %d: got %v and error %v", at, len(file), got, err)
		}
	}
	if refused < 4*len(want.Values) {
		t.Errorf("only %d changes were refused", refused)
	}
}

func FuzzParquet(f *testing.F) {
	fuzzFormat(f, "PAR1", append(seeds(pageCases),
		contentOf(f, export(f, "v.parquet", randomVectors(2, 1))),
		parquetOf(orders, counter(`"no"`, 1, 4, 1)),
		parquetOf([]embedded{{"a", nil, 1}, {"b", []float32{1, 2}, 2}}, indexed(`"year"`)),
	))
}

// A page with a checksum stops most of what FuzzParquet makes.
func FuzzParquetValues(f *testing.F) {
	for encoding := range uint8(10) {
		f.Add(encoding, encoding, uint8(1), "\x80\x01\x04\x01\x02\x80\x01\x04\x01\x02a")
		f.Add(encoding, uint8(1), uint8(2), "\x08\x03\x01\x00"+seven)
	}
	f.Fuzz(func(t *testing.T, encoding, kind, count uint8, body string) {
		page := dataPage(int64(len(body)), int64(count), int64(encoding%10), body)
		file := parquetRows(twoValues+page, 0, int64(count), "")
		if kind%8 != 1 { // a column of another type, without the dictionary
			file = parquetRows(page, 0, int64(count), "")
			file = strings.Replace(file, "\x15\x02\x25\x00", thriftInt(int64(kind%7))+"\x25\x00", 1)
		}
		survive(t, []byte(file), Options{}, grid.ForLabels, grid.ForTable)
	})
}

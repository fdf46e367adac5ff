package dataset

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/parquet"
)

func npy(dtype, fortran, shape, data string) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", dtype, fortran, shape)
	return "\x93NUMPY" + "\x01\x00" + string([]byte{byte(len(header)), 0}) + header + data
}

func marketFile(kind, body string) string { return "%%MatrixMarket matrix " + kind + "\n" + body }

var arrayCases = []fileCase{
	{name: "images", content: npy("|u1", "False", "2, 2, 2", "\x00\x01\x02\x03\x04\x05\x06\xff"), want: "0[0 1 2 3] | 1[4 5 6 255]"},
	{name: "Fortran order", content: npy("|i1", "True", "2, 2, 2", "\x00\x04\x02\x06\x01\x05\x03\xff"), want: "0[0 1 2 3] | 1[4 5 6 -1]"},
	{name: "half precision", content: npy(">f2", "False", "3,", "\x3e\x00\xc0\x00\x00\x01"), want: "0[1.5] | 1[-2] | 2[5.9604645e-08]"},
	{name: "IDX", content: gzipped("\x00\x00\x0b\x02\x00\x00\x00\x01\x00\x00\x00\x02\x01\x00\xff\xff"), want: "0[256 -1]"},
	{name: "cut short", content: npy("|u1", "False", "2, 2", "\x00\x01"), fails: true, want: "cut short"},
	{name: "too long", content: npy("|u1", "False", "1,", "\x00\x01"), fails: true, want: "goes on"},
	{name: "objects", content: npy("|O", "False", "1,", ""), fails: true, want: "dtype"},
	{name: "scalar", content: npy("|u1", "False", "", "\x00"), fails: true, want: "single value"},
	{name: "empty", content: npy("|u1", "False", "0, 3", ""), fails: true, want: "no rows"},
}

func TestArrays(t *testing.T) {
	check(t, asVectors, arrayCases)
	check(t, asPairs, []fileCase{
		{name: "large ids", content: npy("<i8", "False", "1, 2", "\x01\x00\x00\x00\x00\x00\x20\x00"+strings.Repeat("\xff", 8)), want: "9007199254740993>-1"},
		{name: "edge index", content: npy("|u1", "False", "2, 4", "\x00\x01\x02\x03\x04\x05\x06\x07"), want: "0>4 | 1>5 | 2>6 | 3>7"},
		{name: "negative weight", content: npy("|i1", "False", "1, 3", "\x00\x01\xff"), fails: true, want: `row 1: the weight "-1"`},
	})
	check(t, asLabels, []fileCase{
		{name: "IDX", content: "\x00\x00\x08\x01\x00\x00\x00\x02\x09\x00", want: "=9 | =0"},
		{name: "floats", content: npy("<f2", "False", "2,", "\x00\x7e\x00\x42"), want: "= | =3"},
		{name: "strings", content: npy("<U2", "False", "1,", "\xe9\x00\x00\x00\x00\x00\x00\x00"), want: "=é"},
	})
}

var marketCases = []fileCase{
	{name: "general", content: marketFile("coordinate real general", "%note\n3 3 2\n1 2 0.5\n3 1 2e0\n"), want: "1>2:0.5 | 3>1:2"},
	{name: "symmetric pattern", content: marketFile("coordinate pattern symmetric", "3 3 3\n2 1\n2 2\n3 1\n"), want: "2>1 | 1>2 | 2>2 | 3>1 | 1>3"},
	{name: "symmetric array", content: marketFile("array integer symmetric", "2 2\n0\n3\n1\n"), want: "2>1:3 | 1>2:3 | 2>2:1"},
	{name: "not square", content: marketFile("coordinate pattern general", "2 3 1\n1 3\n"), fails: true, want: "`ReadGroups`"},
	{name: "complex", content: marketFile("coordinate complex general", "1 1 1\n1 1 1 1\n"), line: 1, want: "real numbers"},
	{name: "out of range", content: marketFile("coordinate pattern general", "2 2 1\n0 1\n"), line: 3, want: "numbered from 1"},
	{name: "negative", content: marketFile("coordinate real general", "2 2 1\n2 1 -4\n"), line: 3, want: `"-4"`},
	{name: "cut short", content: marketFile("coordinate pattern general", "2 2 2\n1 2\n"), fails: true, want: "ends after 1"},
}

func TestMatrixMarket(t *testing.T) {
	check(t, asPairs, marketCases)
	check(t, asGroups, []fileCase{{name: "groups", content: marketFile("coordinate pattern general", "2 3 1\n1 3\n"), want: "1>3"}})
	check(t, asVectors, []fileCase{
		{name: "sparse", content: marketFile("coordinate real general", "3 2 2\n3 1 5\n1 2 4\n"), want: "1[0 4] | 2[0 0] | 3[5 0]"},
		{name: "dense", content: marketFile("array real general", "2 2\n1\n2\n3\n4\n"), want: "1[1 3] | 2[2 4]"},
	})
}

// parquetFile returns a Parquet file of one column that holds pages, whose sizes may lie.
func parquetFile(pages string, codec byte) string {
	size := string(binary.AppendVarint(nil, int64(len(pages))))
	column := "\x26\x00\x1c\x15\x02\x19\x15\x00\x19\x18\x01x\x15" + string([]byte{2 * codec}) + "\x16\x02\x16" + size + "\x16" + size + "\x26\x08\x00\x00"
	return withFooter(pages, "\x15\x02\x19\x2c\x48\x01r\x15\x02\x00\x15\x02\x25\x00\x18\x01x\x00\x16\x02\x19\x1c\x19\x1c"+column+"\x16\x00\x16\x02\x00\x00")
}

func withFooter(pages, footer string) string {
	return "PAR1" + pages + footer + string(binary.LittleEndian.AppendUint32(nil, uint32(len(footer)))) + "PAR1"
}

func dataPage(size, values, encoding int64, body string) string {
	field := func(n int64) string { return string(binary.AppendVarint([]byte{0x15}, n)) }
	return field(0) + field(size) + field(int64(len(body))) + "\x2c" + field(values) + field(encoding) + field(3) + field(3) + "\x00\x00" + body
}

const hugeVarint = "\xfe\xff\xff\xff\x07"

var hugeClaims = map[string]string{
	"npy rows":             npy("<f4", "False", "999999999999, 3", ""),
	"npy within limits":    npy("<f8", "False", "1000000, 1000", "12345678"),
	"npy in Fortran order": npy("<f8", "True", "1000000, 1000", "12345678"),
	"npy overflow":         npy("<f4", "False", "2, 2147483647, 2147483647, 2147483647", ""),
	"npy strings":          npy("<U999999", "False", "1, 100000", ""),
	"npy header":           "\x93NUMPY" + "\x02\x00\xff\xff\xff\xff",
	"IDX":                  "\x00\x00\x08\x03" + strings.Repeat("\xff", 12),
	"IDX within limits":    "\x00\x00\x08\x02\x00\x10\x00\x00\x00\x00\x04\x00",
	"sparse matrix":        marketFile("coordinate real general", "40000 40000 1\n1 1 1\n"),
	"sparse entries":       marketFile("coordinate real general", "2 2 999999999\n1 1 1\n"),
	"dense matrix":         marketFile("array real general", "40000 40000\n1\n"),
	"word2vec":             "99999999999 300\na 1 2\n",
	"word2vec in limits":   "1000000 1000\na 1 2\n",
	"Parquet footer":       "PAR1" + "\x15\xff\xff\xff\x7f" + "PAR1",
	"Parquet list":         withFooter("", "\x15\x02\x19\xfc"+hugeVarint+"\x00"),
	"Parquet nesting":      withFooter("", "\x15\x02"+strings.Repeat("\xfc", 1<<20)),
	"Parquet page":         parquetFile(dataPage(1<<31-1, 1, 0, "\x04\x0c1234"), 1),
	"Parquet values":       parquetFile(dataPage(4, 1<<31-1, 0, "1234"), 0),
	"Parquet snappy":       parquetFile(dataPage(4, 1, 0, hugeVarint), 1),
	"Parquet LZ4":          parquetFile(dataPage(4, 1, 0, "\xff\xff"), 7),
	"Parquet run":          parquetFile(dataPage(7, 1, 8, "\x01"+hugeVarint+"\x00"), 0),
	"Parquet lengths":      parquetFile(dataPage(9, 1, 6, "\x80\x01\x04\x01"+hugeVarint), 0),
	"Parquet deltas":       parquetFile(dataPage(9, 1, 5, "\x80\x01\x04"+hugeVarint+"\x00"), 0),
}

func TestHugeClaimsAreRefusedWithoutAllocating(t *testing.T) {
	check(t, asVectors, []fileCase{{name: "honest Parquet", content: parquetFile(dataPage(4, 1, 0, "\x07\x00\x00\x00"), 0), want: "0[7]"}})
	for name, content := range hugeClaims {
		for _, content := range []string{content, gzipped(content)} {
			path := tempFile(t, "claim", content)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := ReadVectors(t.Context(), path, Options{})
			runtime.ReadMemStats(&after)
			if used := after.TotalAlloc - before.TotalAlloc; err == nil || used > 16<<20 {
				t.Errorf("%s: got error %v after allocating %d bytes", name, err, used)
			}
		}
	}
}

func TestDamagedParquetIsAnError(t *testing.T) {
	var file bytes.Buffer
	if err := parquet.Write(&file, awkwardVectors); err != nil {
		t.Fatal(err)
	}
	for at := 0; at < file.Len(); at += 3 {
		damaged := bytes.Clone(file.Bytes())
		damaged[at] ^= 0xff
		survive(t, damaged, Options{}, grid.ForVectors)
	}
}

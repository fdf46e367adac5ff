package dataset

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/fault"
)

func npy(dtype, fortran, shape, data string) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", dtype, fortran, shape)
	return "\x93NUMPY" + "\x01\x00" + string([]byte{byte(len(header)), 0}) + header + data
}

func marketFile(kind, body string) string { return "%%MatrixMarket matrix " + kind + "\n" + body }

var arrayCases = []fileCase{
	{name: "images", content: npy("|u1", "False", "2, 2, 2", "\x00\x01\x02\x03\x04\x05\x06\xff"),
		want: "0[0 1 2 3] | 1[4 5 6 255]"},
	{name: "Fortran order", content: npy("|i1", "True", "2, 2, 2", "\x00\x04\x02\x06\x01\x05\x03\xff"),
		want: "0[0 1 2 3] | 1[4 5 6 -1]"},
	{name: "half precision", content: npy(">f2", "False", "3,", "\x3e\x00\xc0\x00\x00\x01"),
		want: "0[1.5] | 1[-2] | 2[5.9604645e-08]"},
	{name: "IDX", content: gzipped("\x00\x00\x0b\x02\x00\x00\x00\x01\x00\x00\x00\x02\x01\x00\xff\xff"),
		want: "0[256 -1]"},
	{name: "cut short", content: npy("|u1", "False", "2, 2", "\x00\x01"), fails: true, want: "cut short"},
	{name: "too long", content: npy("|u1", "False", "1,", "\x00\x01"), fails: true, want: "goes on"},
	{name: "objects", content: npy("|O", "False", "1,", ""), fails: true, want: "dtype"},
	{name: "scalar", content: npy("|u1", "False", "", "\x00"), fails: true, want: "single value"},
	{name: "empty", content: npy("|u1", "False", "0, 3", ""), fails: true, want: "no rows"},
}

func TestArrays(t *testing.T) {
	check(t, asVectors, arrayCases)
	check(t, asPairs, []fileCase{
		{name: "large ids", content: npy("<i8", "False", "1, 2",
			"\x01\x00\x00\x00\x00\x00\x20\x00"+strings.Repeat("\xff", 8)), want: "9007199254740993>-1"},
		{name: "edge index", content: npy("|u1", "False", "2, 4", "\x00\x01\x02\x03\x04\x05\x06\x07"),
			want: "0>4 | 1>5 | 2>6 | 3>7"},
		{name: "negative weight", content: npy("|i1", "False", "1, 3", "\x00\x01\xff"), fails: true,
			want: `row 1: the weight "-1"`},
	})
	check(t, asLabels, []fileCase{
		{name: "IDX", content: "\x00\x00\x08\x01\x00\x00\x00\x02\x09\x00", want: "=9 | =0"},
		{name: "floats", content: npy("<f2", "False", "2,", "\x00\x7e\x00\x42"), want: "= | =3"},
		{name: "strings", content: npy("<U2", "False", "1,", "\xe9\x00\x00\x00\x00\x00\x00\x00"), want: "=é"},
	})
}

var marketCases = []fileCase{
	{name: "general", content: marketFile("coordinate real general", "%note\n3 3 2\n1 2 0.5\n3 1 2e0\n"),
		want: "1>2:0.5 | 3>1:2"},
	{name: "symmetric pattern", content: marketFile("coordinate pattern symmetric", "3 3 3\n2 1\n2 2\n3 1\n"),
		want: "2>1 | 1>2 | 2>2 | 3>1 | 1>3"},
	{name: "symmetric array", content: marketFile("array integer symmetric", "2 2\n0\n3\n1\n"),
		want: "2>1:3 | 1>2:3 | 2>2:1"},
	{name: "not square", content: marketFile("coordinate pattern general", "2 3 1\n1 3\n"), fails: true,
		want: "`ReadGroups`"},
	{name: "complex", content: marketFile("coordinate complex general", "1 1 1\n1 1 1 1\n"), line: 1,
		want: "real numbers"},
	{name: "out of range", content: marketFile("coordinate pattern general", "2 2 1\n0 1\n"), line: 3,
		want: "numbered from 1"},
	{name: "negative", content: marketFile("coordinate real general", "2 2 1\n2 1 -4\n"), line: 3, want: `"-4"`},
	{name: "isolated", content: marketFile("coordinate pattern general", "9 9 1\n1 3\n"), want: "1>3",
		note: "left out 7 of the 9 vertices, which have no entry: 2, 4, 5, 6, 7 and 2 more"},
	{name: "one per cent sign", content: marketFile("coordinate pattern general", "2 2 1\n1 2\n")[1:], want: "1>2"},
	{name: "cut short", content: marketFile("coordinate pattern general", "2 2 2\n1 2\n"), fails: true,
		want: "ends after 1"},
}

func TestMatrixMarket(t *testing.T) {
	check(t, asPairs, marketCases)
	check(t, asGroups, []fileCase{{name: "groups", content: marketFile("coordinate pattern general", "2 3 1\n1 3\n"),
		want: "1>3"}})
	check(t, asVectors, []fileCase{
		{name: "sparse", content: marketFile("coordinate real general", "3 2 2\n3 1 5\n1 2 4\n"),
			want: "1[0 4] | 2[0 0] | 3[5 0]"},
		{name: "dense", content: marketFile("array real general", "2 2\n1\n2\n3\n4\n"), want: "1[1 3] | 2[2 4]"},
	})
}

const hugeVarint = "\xfe\xff\xff\xff\x07"

// hugeClaims has small files that claim much, and what their refusals say.
var hugeClaims = []fileCase{
	{name: "npy rows", content: npy("<f4", "False", "999999999999, 3", ""), want: "claims a size"},
	{name: "npy within limits", content: npy("<f8", "False", "1000000, 1000", "12345678"), want: "cut short"},
	{name: "npy in Fortran order", content: npy("<f8", "True", "1000000, 1000", "12345678"), want: "cut short"},
	{name: "npy overflow", content: npy("<f4", "False", "2, 2147483647, 2147483647, 2147483647", ""),
		want: "more columns"},
	{name: "npy strings", content: npy("<U999999", "False", "1, 100000", ""), want: "rows longer"},
	{name: "npy header", content: "\x93NUMPY" + "\x02\x00\xff\xff\xff\xff", want: "bytes long"},
	{name: "IDX", content: "\x00\x00\x08\x03" + strings.Repeat("\xff", 12), want: "more rows"},
	{name: "IDX within limits", content: "\x00\x00\x08\x02\x00\x10\x00\x00\x00\x00\x04\x00", want: "cut short"},
	{name: "sparse matrix", content: marketFile("coordinate real general", "9000 9000 1\n1 1 1\n"), want: "too sparse"},
	{name: "sparse entries", content: marketFile("coordinate real general", "2 2 999999999\n1 1 1\n"),
		want: "ends after 1"},
	{name: "dense matrix", content: marketFile("array real general", "9000 9000\n1\n"), want: "ends after 1"},
	{name: "libsvm", content: "1 1:1 999999999:1\n", want: "more columns"},
	{name: "word2vec", content: "99999999999 300\na 1 2\n", want: "claims a size"},
	{name: "word2vec in limits", content: "1000000 1000\na 1 2\n", want: "expected 1,001 cells"},
	{name: "binary word2vec", content: "1000000 1000\na \x00\x00", want: "cut short"},
	{name: "Parquet footer", content: "PAR1" + "\x15\xff\xff\xff\x7f" + "PAR1", want: "the footer claims"},
	{name: "Parquet list", content: withFooter("", "\x15\x02\x19\xfc"+hugeVarint+"\x00"), want: "a list claims"},
	{name: "Parquet nesting", content: withFooter("", "\x15\x02"+strings.Repeat("\xfc", 1<<20)), want: "too deeply"},
	{name: "Parquet page", content: parquetFile(dataPage(1<<31-1, 1, 0, "\x04\x0c1234"), 1), want: "than the limit"},
	{name: "Parquet values", content: parquetFile(dataPage(4, 1<<31-1, 0, "1234"), 0), want: "than the limit"},
	{name: "Parquet snappy", content: parquetFile(dataPage(4, 1, 0, hugeVarint), 1), want: "a page is damaged"},
	{name: "Parquet LZ4", content: parquetFile(dataPage(4, 1, 0, "\xff\xff"), 7), want: "a page is damaged"},
	{name: "Parquet run", want: "a page is damaged",
		content: parquetFile(dictionaryPage(1, "1234")+dataPage(7, 1, 8, "\x01\xfe\xff\xff\x3f\x00"), 0)},
	{name: "Parquet lengths", want: "a page is damaged",
		content: parquetFile(dataPage(9, 1, 6, "\x80\x01\x04\x01"+hugeVarint), 0)},
	{name: "Parquet deltas", want: "a page is damaged",
		content: parquetFile(dataPage(9, 1, 5, "\x80\x01\x04"+hugeVarint+"\x00"), 0)},
}

// allocated returns the bytes that a function allocates.
func allocated(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestHugeClaimsAreRefusedWithoutAllocating(t *testing.T) {
	for _, c := range hugeClaims {
		for _, content := range []string{c.content, gzipped(c.content)} {
			path := tempFile(t, "claim", content)
			var err error
			used := allocated(func() { _, err = ReadVectors(t.Context(), path, Options{}) })
			if !strings.Contains(fmt.Sprint(err), c.want) || used > 16<<20 {
				t.Errorf("%s: got error %v after allocating %d bytes, want %q", c.name, err, used, c.want)
			}
		}
	}
}

func TestWhatCannotFitInMemoryIsRefusedAsItArrives(t *testing.T) {
	// Archives may follow one another, so this one is small and holds a billion rows.
	billion := strings.Repeat(gzipped(strings.Repeat("1,2\n", 1_000_000)), 1000)
	wide := marketFile("coordinate pattern general", "40000 40000 900000\n"+strings.Repeat("1 1\n", 900_000))
	zeros := gzipped(npy("|u1", "True", "1000000, 1000", "")) + strings.Repeat(gzipped(string(make([]byte, 1e6))), 1000)
	for name, c := range map[string]struct {
		read    reader
		content string
	}{"pairs": {asPairs, billion}, "sparse table": {asTable, wide}, "array by columns": {asTable, zeros}} {
		path := tempFile(t, "large", c.content)
		limit := debug.SetMemoryLimit(48 << 20)
		_, err := c.read(t.Context(), path, Options{})
		debug.SetMemoryLimit(limit)
		if !errors.Is(err, fault.ErrLimit) || !strings.Contains(err.Error(), "GOMEMLIMIT allows") {
			t.Errorf("%s: got error %v", name, err)
		}
	}
}

func TestCompressedFiles(t *testing.T) {
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	frame := string(encoder.EncodeAll([]byte("a,b\nb,c\n"), nil))
	const bzip2 = "\x42\x5a\x68\x35\x31\x41\x59\x26\x53\x59\x7a\xf9\x79\x64\x00\x00\x02\x51\x00\x00\x10\x00\x04\x38" +
		"\x00\x20\x00\x22\x1e\x8d\x06\x68\x15\x2a\x18\x5d\xc9\x14\xe1\x42\x41\xeb\xe5\xe5\x90"
	check(t, asPairs, []fileCase{
		{name: "zstd", content: frame, want: "a>b | b>c"},
		{name: "pzstd", content: "\x50\x2a\x4d\x18\x01\x00\x00\x00x" + frame, want: "a>b | b>c"},
		{name: "bzip2", content: bzip2, want: "a>b | b>c"},
		{name: "zstd cut short", content: frame[:len(frame)-5], fails: true, want: "cut short"},
		{name: "bzip2 cut short", content: bzip2[:len(bzip2)-4], fails: true, want: "cut short"},
		{name: "an id like a header", content: "BZh9,b\n", want: "BZh9>b"},
	})
	baskets := tempFile(t, "baskets.csv.ZST", string(encoder.EncodeAll([]byte("green tea\n"), nil)))
	fileCase{want: "1>green tea"}.verify(t, asBaskets, baskets)
}

const one32 = "\x00\x00\x80\x3f" // as a float32

var word2vecCases = []fileCase{
	{name: "a word of white space", content: "2 2\n\u00a0 1 2\ncat 3 4\n", want: "cat[3 4]", note: "white space"},
	{name: "white space within", content: "1 1\nNew\u00a0York 1 \n", want: "New\u00a0York[1]"},
	{name: "two spellings", content: "2 2\ncaf\u00e9 1 2\ncafe\u0301 3 4\n", want: "caf\u00e9[1 2]", note: "repeat"},
	{name: "binary", content: "2 1\na " + one32 + "\nb \x0a\x20\x20\x40\n", want: "a[1] | b[2.5019555]",
		note: "binary"},
	{name: "binary without line ends", content: "2 1\na " + one32 + "b " + one32, want: "a[1] | b[1]"},
	{name: "binary cut short", content: "2 1\na " + one32 + "b \x00", fails: true, want: "cut short"},
	{name: "binary too long", content: "1 1\na " + one32 + "b " + one32, fails: true, want: "there are more"},
	{name: "Latin-1", content: "1 2\n\xe9 1 2\n", opts: Options{Encoding: "latin1"}, want: "\u00e9[1 2]"},
}

func TestWord2vec(t *testing.T) { check(t, asVectors, word2vecCases) }

var libsvmCases = []fileCase{
	ok("carriage returns", "1 1:1 2:2\r0 2:3\r", "feature 1,feature 2 | 0[1 2] | 1[0 3]"),
	{name: "from 1", content: "# made\n+1 qid:3 1:0.5 3:2 # one\n-1\n-1 2:1e1\n",
		want: "feature 1,feature 2,feature 3 | 0[0.5 0 2] | 1[0 0 0] | 2[0 10 0]"},
	{name: "from 0", content: "1 0:1 1:2\n", want: "feature 0,feature 1 | 0[1 2]"},
	{name: "named.svm", content: "1 2:5\n", want: "feature 1,feature 2 | 0[0 5]"},
	{name: "for a wider model", content: "1 1:1 2:2\n", want: "feature 0,feature 1,feature 2,feature 3 | 0[0 1 2 0]",
		opts: Options{Like: []eigenpair.Column{
			{Name: "feature 0"}, {Name: "feature 1"}, {Name: "feature 2"}, {Name: "feature 3"}}}},
	{name: "damaged.libsvm", content: "1 1:1 2:2\n1 1:x\n", line: 2, want: `"1:x"`},
}

func TestLibsvm(t *testing.T) {
	check(t, asTable, libsvmCases)
	const file = "+1 1:0.5 3:2\n-1 3:1\n"
	check(t, asGroups, []fileCase{{name: "groups", content: file, want: "0>1:0.5 | 0>3:2 | 1>3:1",
		note: "no entry: 2"}})
	check(t, asLabels, []fileCase{
		{name: "classes", content: file, want: "=1 | =-1"},
		{name: "several classes", content: "1,2 1:1 2:1\n", line: 1, want: "several classes"},
	})
	check(t, asPairs, []fileCase{
		{name: "not pairs", content: file, fails: true, want: "`ReadTable`"},
		{name: "ids with colons", content: "1 12:30\n2 12:45\n", want: "1>12:30 | 2>12:45"},
	})
}

// zipped returns an archive of names and contents, in turn.
func zipped(members ...string) string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for member := range slices.Chunk(members, 2) {
		file, _ := w.CreateHeader(&zip.FileHeader{Name: member[0]}) // a buffer cannot fail
		_, _ = file.Write([]byte(member[1]))
	}
	_ = w.Close()
	return archive.String()
}

func bytesNpy(data string) string { return npy("|u1", "False", fmt.Sprint(len(data), ","), data) }

// sparseNpz returns a matrix of 2 × 3 with the values 4, 5 and 6, given the two arrays that place them.
func sparseNpz(format, firstName, first, secondName, second string) string {
	return zipped(firstName+".npy", bytesNpy(first), secondName+".npy", bytesNpy(second), "data.npy",
		bytesNpy("\x04\x05\x06"),
		"format.npy", npy("|S3", "False", "", format), "shape.npy", bytesNpy("\x02\x03"))
}

const sparseRows = "0[4 0 5] | 1[0 0 6]"

var twoArrays = zipped("x.npy", npy("|u1", "False", "1, 2", "\x01\x02"), "y.npy", bytesNpy("\x07"))

var npzCases = []fileCase{
	{name: "one", content: zipped("arr_0.npy", bytesNpy("\x01\x02")), want: "0[1] | 1[2]", note: `"arr_0"`},
	{name: "several", content: twoArrays, fails: true, want: "`Array: \"x\"` or `Array: \"y\"`"},
	{name: "chosen", content: twoArrays, opts: Options{Array: "y"}, want: "0[7]"},
	{name: "absent", content: twoArrays, opts: Options{Array: "z"}, fails: true, want: `no array "z"`},
	{name: "not an archive", content: bytesNpy("\x01"), opts: Options{Array: "z"}, fails: true, want: "only to a .npz"},
	{name: "cut short", content: twoArrays[:100], fails: true, want: "cut short"},
	{name: "csr", content: sparseNpz("csr", "indptr", "\x00\x02\x03", "indices", "\x00\x02\x02"), want: sparseRows},
	{name: "csc", content: sparseNpz("csc", "indptr", "\x00\x01\x01\x03", "indices", "\x00\x00\x01"), want: sparseRows},
	{name: "coo", content: sparseNpz("coo", "row", "\x00\x00\x01", "col", "\x00\x02\x02"), want: sparseRows},
	{name: "dia", content: sparseNpz("dia", "offsets", "\x00", "x", "\x00"), fails: true, want: "tocsr"},
	{name: "outside", content: sparseNpz("coo", "row", "\x00\x00\x02", "col", "\x00\x02\x02"), fails: true,
		want: "do not agree"},
	{name: "backwards", content: sparseNpz("csc", "indptr", "\x00\x02\x01\x03", "indices", "\x00\x00\x01"),
		fails: true, want: "agree"},
}

func TestNpz(t *testing.T) {
	check(t, asVectors, npzCases)
	check(t, asGroups, []fileCase{{name: "sparse", content: npzCases[6].content, want: "0>0:4 | 0>2:5 | 1>2:6"}})
}

func FuzzNpz(f *testing.F) {
	var contents []string
	for _, c := range npzCases {
		contents = append(contents, c.content)
	}
	fuzzFormat(f, "PK\x03\x04", contents)
}

// The checksums of an archive stop most of what FuzzNpz makes.
func FuzzSparseNpz(f *testing.F) {
	f.Add(uint8(0), "\x00\x02\x03", "\x00\x02\x02")
	f.Add(uint8(1), "\x00\x01\x01\x03", "\x00\x00\x01")
	f.Add(uint8(2), "\x00\x00\x01", "\x00\x02\x02")
	f.Fuzz(func(t *testing.T, choice uint8, first, second string) {
		names := [][3]string{{"csr", "indptr", "indices"}, {"csc", "indptr", "indices"},
			{"coo", "row", "col"}}[choice%3]
		survive(t, []byte(sparseNpz(names[0], names[1], first, names[2], second)), Options{}, grid.ForGroups,
			grid.ForTable)
	})
}

func FuzzLibsvm(f *testing.F) { fuzzFormat(f, "1 1:1 2:2", seeds(libsvmCases)) }

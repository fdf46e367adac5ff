package dataset

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
)

const (
	ratings     = "1\t1\t5\t881250949\n1\t2\t3\t881250950\n2\t2\t4\t881250951\n2\t3\t1\t881250952\n"
	windows1252 = "source,target\nJos\xe9,Ana\nAna,Jos\xe8\n"
	markupIDs   = "source,target\n<b>bold</b>,=1+1\n=1+1,-5\n-5,\"say \"\"hi\"\", twice\"\n" +
		"\"say \"\"hi\"\", twice\",<b>bold</b>\n"
	textIDs = "source,target\n007,7\n7,NA\nNA,null\nnull,C#\nC#,New York\nNew York,9007199254740992\n" +
		"9007199254740992,9007199254740993\n9007199254740993,007\n"
	spreadsheet = "\ufeffCo-purchases, March;;\r\n;;\r\nWeight;Target;Source\r\n1,5;Thé vert;Miel\r\n" +
		"1,5;Miel;\"Pain; complet\"\r\n1,5;\"Pain; complet\";The\u0301 vert\r\n;;\r\n"
)

func TestAHeaderOfUnusualNamesGetsANote(t *testing.T) {
	const triangle = "ant,bee\nbee,cat\ncat,ant\nant,cat\nbee,ant\ncat,bee\n"
	for _, c := range []struct {
		content string
		header  Header
		want    bool
	}{
		{"hunter,prey\n" + triangle, HeaderAuto, true},
		{"hunter,prey\n" + triangle, HeaderAbsent, false},
		{"source,target\nfox,hen\n" + triangle, HeaderAuto, false},
		{"ant,hen\n" + triangle, HeaderAuto, false},
		{"1,2\n" + triangle, HeaderAuto, false},
		{"a,b\nc,d\ne,f\ng,h\n", HeaderAuto, false},
	} {
		for _, read := range []reader{asPairs, asGroups} {
			notes := ""
			_, err := read(t.Context(), tempFile(t, "pairs", c.content),
				Options{Header: c.header, Note: func(note string) { notes += note }})
			if err != nil || strings.Contains(notes, "looks like a header") != c.want {
				t.Errorf("%q: got %v and the notes %s", c.content, err, notes)
			}
		}
	}
}

// These are kinds of file that other tools are known to misread.
var troubleCases = []fileCase{
	{name: "text ids", content: textIDs, note: "`ReadGroups`",
		want: "007>7 | 7>NA | NA>null | null>C# | C#>New York | " +
			"New York>9007199254740992 | 9007199254740992>9007199254740993 | 9007199254740993>007"},
	{name: "repeats", content: "# a triangle\na  b 1\nb  a 2\nb  c 3\nc  a 3\nc  d 0\n",
		want: "a>b:1 | b>a:2 | b>c:3 | c>a:3", note: `weight 0: "d"`},
	{name: "header of two rows", content: "Parties,,Figures\nsource,target,weight\na,b,2\nb,c,3\n",
		want: "a>b:2 | b>c:3", note: "header on line 2"},
	{name: "negative weight", content: "from,to,weight\na,b,1\nb,c,-1\nc,a,1\n", line: 3, want: `"-1" is negative`},
	{name: "two triangles", content: "a\tb\nb\tc\nc\ta\nx\ty\ny\tz\nz\tx\n", want: "a>b | b>c | c>a | x>y | y>z | z>x",
		note: "tab-separated, no header"},
	{name: "spreadsheet", content: spreadsheet,
		want: "Miel>Thé vert:1.5 | Pain; complet>Miel:1.5 | Thé vert>Pain; complet:1.5", note: "header on line 3"},
	{name: "ratings point to columns", content: ratings, fails: true, want: "`Columns`"},
	{name: "ratings point to groups", content: ratings, fails: true, want: "`ReadGroups`"},
	{name: "markup", content: markupIDs,
		want: `<b>bold</b>>=1+1 | =1+1>-5 | -5>say "hi", twice | say "hi", twice><b>bold</b>`},
	{name: "unnamed encoding", content: windows1252, line: 2, want: "`Encoding`"},
	{name: "named encoding", content: windows1252, opts: Options{Encoding: "windows-1252"},
		want: "José>Ana | Ana>Josè"},
}

func TestTroublesomeFiles(t *testing.T) { check(t, asPairs, troubleCases) }

func TestLayoutsOfOneFile(t *testing.T) {
	var cases []fileCase
	for name, content := range map[string]string{
		"commas":                "a,b,1.5\nb,c,2\n",
		"semicolons":            "a;b;1,5\nb;c;2,0\n",
		"bars":                  "a|b|1,5\nb|c|2,0\n",
		"spaces":                "  a \t b 1,5 \nb c  2,0",
		"padding":               "a , \"b\" , 1.5\n b,c ,2\n",
		"old Mac line ends":     "a,b,1.5\rb,c,2\r",
		"doubled returns":       "a,b,1.5\r\r\nb,c,2\r\r\n",
		"blank rows":            "\n\na,b,1.5\n  \n,,\nb,c,2\n\n",
		"comments":              "% sym\n#\n# a,b\na,b,1.5\n# later\nb,c,2\n",
		"trailing separators":   "from,to,weight,\na,b,1.5,\nb,c,2,\n",
		"declared separator":    "sep=:\na:b:1.5\nb:c:2\n",
		"quoted decimal commas": "a,b,\"1,5\"\nb,c,2\n",
		"title":                 "My pairs\nexported today\nsource,target,weight\na,b,1.5\nb,c,2\n",
		"title as wide as rows": "Pairs, by week, final\nsource,target,weight\na,b,1.5\nb,c,2\n",
		"two header rows":       ",,Values\nsource,target,weight\na,b,1.5\nb,c,2\n",
		"compound name":         "src,dst,kind,edge_weight\na,b,x,1.5\nb,c,x,2\n",
		"short name":            "src,dst,w\na,b,1.5\nb,c,2\n",
		"moved columns":         "When,COUNT,Dst,Src\n1,1.5,b,a\n2,2,c,b\n",
		"numbered names":        "time,node2,node1,weight\n1,b,a,1.5\n2,c,b,2\n",
		"unusual names":         "gene,drug,affinity\na,b,1.5\nb,c,2\n",
		"pandas index":          ",0,1,2\n0,a,b,1.5\n1,b,c,2\n",
		"joined files":          "from,to,weight\na,b,1.5\nfrom,to,weight\nb,c,2\n",
		"gzip":                  gzipped("a,b,1.5\nb,c,2\n"),
		"UTF-16":                utf16("a,b,1.5\nb,c,2\n"),
	} {
		cases = append(cases, fileCase{name: name, content: content, want: "a>b:1.5 | b>c:2"})
	}
	check(t, asPairs, cases)
}

func TestHeaders(t *testing.T) {
	check(t, asPairs, []fileCase{
		{name: "user and item", content: "user,item\nuser1,item1\n", want: "user1>item1"},
		{name: "node1 and node2", content: "node1,node2\na,b\n", want: "a>b"},
		{name: "id_1 and id_2", content: "id_1,id_2\n0,1\n", want: "0>1"},
		{name: "camel case", content: "ToNodeId\tFromNodeId\na\tb\n", want: "b>a"},
		{name: "words above numbers", content: "cites,is cited\n1,2\n", want: "1>2"},
		{name: "words above codes", content: "buyer,seller\n" + strings.Repeat("u1,u2\n", 5),
			want: strings.Repeat("u1>u2 | ", 4) + "u1>u2"},
		{name: "ids like names", content: "node1,node2\nnode2,node3\n", want: "node1>node2 | node2>node3"},
		{name: "one usual name", content: "target,walmart\naldi,lidl\n", want: "target>walmart | aldi>lidl"},
		{name: "word that recurs", content: "a,b\n1,2\n2,a\n", want: "a>b | 1>2 | 2>a"},
		{name: "word beside a number", content: "root,1\n1,2\n", want: "root>1 | 1>2"},
		{name: "names among the data", content: "a,b\nfrom,to\n", want: "a>b | from>to"},
		{name: "commented names", content: "#source,target\na,b\n", want: "a>b"},
		{name: "hashtags", content: "#go,#rust\n#rust,#c\n", want: "#go>#rust | #rust>#c"},
		{name: "forced", content: "x,y\na,b\n", opts: Options{Header: HeaderPresent}, want: "a>b"},
		{name: "denied", content: "from,to\na,b\n", opts: Options{Header: HeaderAbsent}, want: "from>to | a>b"},
		{name: "implied by columns", content: "x,y,z\na,b,c\n", opts: columns("Z", "x"), want: "c>a",
			note: `ignoring column "y"`},
		{name: "time is no weight", content: "x,y,year\na,b,1999\n", want: "a>b"},
		{name: "other columns", content: "id,source,target,kind\n1,a,b,x\n", want: "a>b"},
	})
}

func TestCells(t *testing.T) {
	check(t, asPairs, []fileCase{
		{name: "letter case", content: "Go,c\ngo,c\n", want: "Go>c | go>c", note: `"Go" and "go"`},
		{name: "bars in ids", content: "gi|1,gi|2\ngi|2,gi|3\n", want: "gi|1>gi|2 | gi|2>gi|3"},
		{name: "quotes in ids", content: "\"Weird Al\" Y,12\" single\n", want: `"Weird Al" Y>12" single`},
		{name: "lone quotes between tabs", content: "\"\ta\nb\tc\n\"x\td\n", want: `">a | b>c | "x>d`},
		{name: "line end in quotes", content: "a,\"b\nc\"\nd,e\n", want: "a>b\nc | d>e", note: "run over a line end"},
		{name: "late comment of two cells", content: "a b\n# c\n", want: "a>b | #>c", note: "read as data"},
		{name: "thousandths", content: "a;b;1,234\nb;c;0,5\n", want: "a>b:1.234 | b>c:0.5"},
		{name: "PAR1 is a gene", content: "PAR1,PAR2\n", want: "PAR1>PAR2"},
	})
}

func TestBadPairs(t *testing.T) {
	check(t, asPairs, []fileCase{
		{name: "empty file", fails: true, want: "no rows"},
		{name: "header only", content: "source,target\n", fails: true, want: "no rows"},
		{name: "one column", content: "a\nb\n", fails: true, want: "two ids"},
		{name: "an id and a weight", content: "target,weight\na,1\nb,2\n", fails: true,
			want: `"weight" is named like a weight`},
		{name: "an index and a weight", content: ",to,Edge Count\na,b,1\n", fails: true, want: "`Columns: 2,3`"},
		{name: "short row", content: "a,b\nc\nd,e\n", line: 2, want: `expected 2 cells but found 1: "c"`},
		{name: "long row", content: "a,\"b\nb\"\nc,d\nd,e,f\n", line: 4, want: "found 3"},
		{name: "title without a header", content: "Pairs\na,b\nb,c\n", line: 1, want: "title"},
		{name: "bare decimal commas", content: "from,to,weight\na,b,1,5\nb,c,2,5\n", line: 2, want: "found 4"},
		{name: "empty id", content: "a,b\n,c\n", line: 2, want: "id in column 1 is empty"},
		{name: "empty weight", content: "a,b,1\nb,c,\n", line: 2, want: "missing"},
		{name: "NaN weight", content: "a,b,NaN\nb,c,1\n", line: 1, want: `"NaN"`},
		{name: "infinite weight", content: "a,b,inf\nc,d,1\n", line: 1, want: "not finite"},
		{name: "huge weight", content: "a,b,1e39\n", line: 1, want: "float32"},
		{name: "tiny weight", content: "a,b,1e-50\n", line: 1, want: "float32"},
		{name: "word for a weight", content: "a,b,1\nb,c,heavy\n", line: 2, want: `"heavy" is not a number`},
		{name: "thousands or not", content: "a;b;1,234\n", line: 1, want: "thousands"},
		{name: "point among commas", content: "a;b;1,5\nb;c;1.234\n", line: 2, want: "thousands"},
		{name: "all zero", content: "a,b,0\n", fails: true, want: "every weight is 0"},
		{name: "open quote", content: "a,b\nc,\"d\ne,f\n", line: 2, want: "quote"},
		{name: "unknown column", content: "from,to\na,b\n", opts: columns("from", "too"), fails: true,
			want: `no column "too"`},
		{name: "column twice", content: "a,b\n", opts: columns("1", "1"), fails: true, want: "twice"},
		{name: "one column given", content: "a,b\n", opts: columns("1"), fails: true, want: "two ids"},
		{name: "bad byte after a mark", content: "\ufeffa,b\nc,\xff\n", line: 2, want: "`Encoding`"},
		{name: "bad byte far down", content: strings.Repeat("a,b\r\n", 200_000) + "\xff", line: 200_001,
			want: "`Encoding`"},
		{name: "UTF-16 without a mark", content: "a\x00,\x00b\x00", line: 1, want: "utf-16le"},
		{name: "wrong encoding", content: "a,b\nc,\x81\n", opts: Options{Encoding: "shift_jis"}, line: 2,
			want: "shift_jis"},
		{name: "unknown encoding", content: "a,b\n", opts: Options{Encoding: "klingon"}, fails: true, want: "klingon"},
		{name: "long line", content: "a,b\n" + strings.Repeat("x", grid.MaxLineBytes+1) + ",y\n", line: 2,
			want: "limit"},
		{name: "cut gzip", content: gzipped(numbered("%d,x\n", 1000))[:500], fails: true, want: "cut short"},
		{name: "workbook", content: "PK\x03\x04", fails: true, want: ".xlsx"},
		{name: "JSON", content: `[{"a": 1, "b": 2}]`, fails: true, want: "JSON"},
	})
	fileCase{fails: true, want: "cannot be read"}.verify(t, asPairs, filepath.Join(t.TempDir(), "absent"))
	fileCase{fails: true, want: "folder"}.verify(t, asPairs, t.TempDir())
}

func TestGroups(t *testing.T) {
	check(t, asGroups, []fileCase{
		{name: "names that recur", content: "message word count\nd0 message 1\nd0 word 2\nd1 count 1\n",
			want: "d0>message:1 | d0>word:2 | d1>count:1"},
		{name: "item first", content: "movieId,userId,rating,timestamp\n7,1,4.5,99\n", want: "1>7:4.5"},
		{name: "weight 0", content: "g,a,1\nh,g,0\n", want: "g>a",
			note: `items that have no pair but of weight 0: "g"`},
	})
	groups, err := ReadGroups(t.Context(), tempFile(t, "ratings.tsv", ratings), columns("1", "2"))
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(groups.GroupIDs, groups.ItemIDs, groups.Group, groups.Item, groups.Weights)
	if got != "[1 2] [1 2 3] [0 0 1 1] [0 1 1 2] []" || groups.Kind != eigenpair.KindGroups {
		t.Errorf("got %v, %v", groups, err)
	}
}

// Rows, quoted cells and line ends straddle blocks here, and ids straddle batches.
func TestLargeFileKeepsOrderAndReportsProgress(t *testing.T) {
	const count = 100_000
	content := numbered("a%[1]d,\"b\r\n%[1]d\",2\r\n", count)
	var done, total int64
	pairs, err := ReadPairs(t.Context(), tempFile(t, "large.csv", content), Options{
		Progress: func(_ string, d, n int64) { done, total = d, n },
	})
	if err != nil {
		t.Fatal(err)
	}
	if len(pairs.IDs) != 2*count || !slices.Equal(pairs.Weights, slices.Repeat([]float32{2}, count)) {
		t.Fatalf("got %d ids and %d weights", len(pairs.IDs), len(pairs.Weights))
	}
	for i := range int32(count) {
		if pairs.First[i] != 2*i || pairs.Second[i] != 2*i+1 || pairs.IDs[2*i+1] != fmt.Sprint("b\r\n", i) {
			t.Fatalf("pair %d is %d, %d", i, pairs.First[i], pairs.Second[i])
		}
	}
	if done != total || total != int64(len(content)) {
		t.Errorf("progress ended at %d of %d", done, total)
	}
}

// pipeToStdin makes content the start of standard input, and returns the end to write to.
func pipeToStdin(t *testing.T, content string) *os.File {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	stdin := os.Stdin
	os.Stdin = r
	t.Cleanup(func() { os.Stdin, _, _ = stdin, w.Close(), r.Close() })
	if _, err := w.WriteString(content); err != nil {
		t.Fatal(err)
	}
	return w
}

func TestStandardInput(t *testing.T) {
	if err := pipeToStdin(t, gzipped("a,b\n")).Close(); err != nil {
		t.Fatal(err)
	}
	fileCase{want: "a>b", note: "standard input"}.verify(t, asPairs, "-")
}

func TestCancelling(t *testing.T) {
	pipeToStdin(t, "a,b\n") // and then nothing, for ever
	for _, path := range []string{"-", tempFile(t, "large.csv", numbered("%d,x\n", 100_000))} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := ReadPairs(ctx, path, Options{Progress: func(string, int64, int64) { cancel() }})
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

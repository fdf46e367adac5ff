package dataset

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
)

var jsonCases = []fileCase{
	{name: "keys in any order",
		content: "{\"id\": 7, \"x\": 1.5, \"on\": true}\n\n{\"on\": false, \"x\": null, \"id\": \"b\"}",
		want:    "x,on | 7[1.5 1] | b[NaN 0]"},
	{name: "nested", content: `{"id": 9007199254740993, "at": {"x": 1, "y": 2}, "v": [3, 4]}`,
		want: "at.x,at.y,v[0],v[1] | 9007199254740993[1 2 3 4]"},
	{name: "null first", content: "{\"v\": null, \"x\": 1}\n{\"v\": [3, 4]}\n",
		want: "x,v[0],v[1] | 0[1 NaN NaN] | 1[NaN 3 4]"},
	{name: "ragged", content: "{\"v\": [1]}\n{\"v\": [3, 4]}\n", line: 2, want: `"v" has 2 values`},
	{name: "cut short", content: "{\"x\": 1}\n{\"x\": 2", line: 2, want: "not a whole JSON object"},
	{name: "two on a line", content: "{\"x\": 1}\n{\"x\": 2} {\"x\": 3}\n", line: 2, want: "not a whole JSON object"},
	{name: "too deep", content: `{"x": ` + strings.Repeat("[", 40) + strings.Repeat("]", 40) + "}", line: 1,
		want: "limit"},
	{name: "document", content: "[\n{\"x\": 1}\n]\n", fails: true, want: "not JSON lines"},
	refused("document.jsonl", "[\n{\"x\": 1}\n]\n", 0, "not JSON lines"),
	ok("comments", "// made today\n```jsonl\n{\"x\": 1}\n{\"x\": 2}\n# end\n```\n", "x | 0[1] | 1[2]"),
	ok("Python's NaN", "{\"id\": \"\\\"NaN\", \"x\": NaN}\n{\"id\": 2, \"x\": 3}\n", `x | "NaN[NaN] | 2[3]`),
	refused("Python's infinity", "{\"x\": 1}\n{\"x\": -Infinity}\n", 2, "not a finite number"),
	{name: "one line.json", content: `{"x": {"0": 1, "1": 2}}`, fails: true, want: "not JSON lines"},
}

func TestJSONLines(t *testing.T) {
	check(t, asTable, jsonCases)
	check(t, asText, []fileCase{
		{name: "text alone", content: `{"id": "m0", "text": "Caf\u00e9 open", "label": "ham"}`,
			want: "m0>café | m0>open"},
		{name: "several keys", content: `{"a": "hi", "b": "ho"}`, fails: true, want: "`Columns"},
		{name: "braces", content: "{hi}\nho\n", want: "1>hi | 2>ho"},
	})
	late := numbered("{\"source\": %d, \"target\": \"t\"}\n", 300) + `{"source": 0, "target": "u", "weight": 2}`
	check(t, asPairs, []fileCase{
		{name: "late key", content: late, want: numbered("%d>t | ", 300) + "0>u",
			note: `first 200 lines has: "weight"`},
		{name: "arrays.jsonl", content: "[\"a\", \"b\"]\n[\"b\", \"c\"]\n", want: "a>b | b>c"},
	})
	const lines = `{"order": "o1", "lines": [{"sku": "tea", "qty": 2}, {"sku": "jam", "qty": 1}]}`
	check(t, asBaskets, []fileCase{
		{name: "objects", content: lines, fails: true, want: "`Columns: lines.sku` or `Columns: lines.qty`"},
		{name: "one of their keys", content: lines, opts: columns("lines.sku"), want: "o1>tea | o1>jam"},
	})
}

func FuzzJSONLines(f *testing.F) { fuzzFormat(f, `{"`, seeds(jsonCases)) }

func graphMLFile(keys, body string) string {
	return `<?xml version="1.0"?><!-- made --><graphml xmlns="http://graphml.graphdrawing.org/xmlns">` + keys +
		"\n<graph>" + body + "</graph></graphml>"
}

var namedNodes = graphMLFile(`<key id="d0" for="node" attr.name="name"/><key id="d1" attr.name="team" for="node">`+
	`<default>red</default></key>`, `<node id="n0"><data key="d0">ann</data></node><edge source="n0" target="n1"/>`+
	`<node id="n1"><data key="d0">bo</data><data key="d1">blue</data></node>`)

var graphMLCases = []fileCase{
	{name: "weights", want: "a&b>c:2.5 | c>d:4", note: `1 of the 1 nodes, which have no edge: "z"`,
		content: graphMLFile(`<key id="w" for="edge" attr.name="weight"><default>4</default></key>`, `<node id="z"/>`+
			`<edge id="e" source="a&amp;b" target="c"><data key="w">2.5</data></edge><edge source="c" target="d"/>`)},
	{name: "drawings", want: "a>b",
		content: graphMLFile(`<key id="y" for="edge"/>`,
			`<edge source="a" target="b"><data key="y"><node/></data></edge>`)},
	{name: "ids", content: namedNodes, want: "n0>n1"},
	{name: "names", content: namedNodes, opts: Options{ID: "name"}, want: "ann>bo"},
	{name: "two graphs", content: graphMLFile("", "</graph><graph>"), line: 2, want: "several graphs"},
	{name: "nested", content: graphMLFile("", `<node id="a"><graph/></node>`), line: 2, want: "within a node"},
	{name: "hyperedge", content: graphMLFile("", "<hyperedge/>"), line: 2, want: "hyperedges"},
	{name: "cut short", content: namedNodes[:len(namedNodes)-10], line: 2, want: "not well-formed"},
}

const gmlFile = `Creator "me"
graph
[ # a comment
  node [ id 0 label "caf&#233; [1]" team "red" graphics [ x 1 ] ]
  node [ id 1 label "two
lines" team "blue" ]
  edge [ source 0 target 1 weight 2.5 ]
  edge[source 1 target 1]
]`

var gmlCases = []fileCase{
	{name: "labels", content: gmlFile, want: "café [1]>two lines:2.5 | two lines>two lines:1", note: "count as 1"},
	{name: "ids", content: gmlFile, opts: Options{ID: "id"}, want: "0>1:2.5 | 1>1:1"},
	{name: "no labels", content: "graph [ edge [ source 3 target 4 value 2 ] ]", want: "3>4:2"},
	{name: "same labels", content: "graph [ node [ id 0 label 5 ]\nnode [ id 1 label 5 ] ]", line: 2, want: "`ID: id`"},
	{name: "no such node", content: "graph [ node [ id 0 label 5 ]\nedge [ source 0 target 1 ] ]", line: 2,
		want: `"1"`},
	{name: "cut short", content: strings.TrimSuffix(gmlFile, "]"), line: 8, want: "cut short"},
	{name: "no value", content: "graph [ node [ id ] ]", line: 1, want: "a key and its value"},
	{name: "too deep", content: "graph [" + strings.Repeat(" a [", 101), line: 1, want: "limit"},
}

func TestGraphFiles(t *testing.T) {
	check(t, asPairs, graphMLCases)
	check(t, asPairs, gmlCases)
	check(t, asLabels, []fileCase{
		{name: "GraphML", content: namedNodes, opts: columns("team"), want: "n0=red | n1=blue"},
		{name: "GML", content: gmlFile, want: "café [1]=red | two lines=blue"},
	})
}

func FuzzGraphML(f *testing.F) { fuzzFormat(f, `<?xml version="1.0"?>`, seeds(graphMLCases)) }
func FuzzGML(f *testing.F)     { fuzzFormat(f, "", seeds(gmlCases)) }

func TestOtherFormatsAreRefusedByName(t *testing.T) {
	check(t, asPairs, []fileCase{
		{name: "GEXF", content: "<?xml version='1.0'?>\n<gexf version='1.2'>", fails: true, want: "GEXF graph; export"},
		{name: "Pajek", content: "% made\n*Network x\n*Vertices 2\n*Edges\n1 2\n", fails: true, want: "read_pajek"},
		{name: "ARFF", content: "% made\n@RELATION r\n\n@ATTRIBUTE x numeric\n", fails: true, want: "loadarff"},
		{name: "zip", content: zipped("a.csv", "a,b\n"), fails: true, want: "unpack it"},
		{name: "handles", content: "@relation @ann\n@ann @bo\n", want: "@relation>@ann | @ann>@bo"},
	})
}

// workbookOf returns a workbook with sheets s0, s1 and so on, whose rows start at B2 and show no decimals.
func workbookOf(t *testing.T, sheets ...[][]any) string {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	book := excelize.NewFile() // its first sheet stays empty
	whole, err := book.NewStyle(&excelize.Style{NumFmt: 1})
	must(err)
	for i, rows := range sheets {
		name := fmt.Sprint("s", i)
		_, err := book.NewSheet(name)
		must(err)
		must(book.SetColStyle(name, "B:D", whole))
		for row, cells := range rows {
			must(book.SetSheetRow(name, fmt.Sprint("B", row+2), &cells))
		}
	}
	file, err := book.WriteToBuffer()
	must(err)
	return file.String()
}

func TestWorkbooks(t *testing.T) {
	links := [][]any{{"Links"}, {}, {"source", "target", "weight"}, {"007", "a, \"b\"", 1.251}, {7, "c", 2}}
	const want = `007>a, "b":1.251 | 7>c:2`
	one := workbookOf(t, links)
	two := workbookOf(t, [][]any{{"x", "y", 1}, {"y", "z", "many"}}, links)
	check(t, asPairs, []fileCase{
		{name: "one sheet", content: one, want: want, note: `sheet "s0" of a workbook, header on line 4`},
		{name: "two", content: two, fails: true, want: "`Sheet: \"s0\"` or `Sheet: \"s1\"`"},
		{name: "chosen", content: two, opts: Options{Sheet: "S1"}, want: want},
		{name: "bad cell", content: two, opts: Options{Sheet: "s0"}, line: 3, want: `"many"`},
		{name: "absent", content: two, opts: Options{Sheet: "s2"}, fails: true, want: `no sheet "s2"`},
		{name: "separator", content: one, opts: Options{Separator: ";"}, fails: true, want: "do not apply"},
		{name: "commas", content: one, opts: Options{Decimal: "comma"}, fails: true, want: "decimal commas"},
		{name: "cut short", content: one[:len(one)/2], fails: true, want: "cannot be read as a workbook"},
		{name: "no workbook", content: "a,b\n", opts: Options{Sheet: "s0"}, fails: true, want: "only to an .xlsx"},
	})
	check(t, asText, []fileCase{
		{name: "messages", content: workbookOf(t, [][]any{{"text"}, {"hi,\nyou"}, {"ho"}}),
			want: "0>hi | 0>you | 1>ho"},
	})
	check(t, asBaskets, []fileCase{
		{name: "baskets", content: workbookOf(t, [][]any{{"green tea"}, {"jam", "egg"}}),
			want: "2>green tea | 3>jam | 3>egg"},
	})
}

func TestASheetThatDescribesTheDataIsPassedOver(t *testing.T) {
	book, err := excelize.OpenReader(strings.NewReader(workbookOf(t, [][]any{{"Made in May"}}, [][]any{{"a", "b"}})))
	if err != nil {
		t.Fatal(err)
	}
	var file strings.Builder
	if err := errors.Join(book.SetSheetName("s0", "Read me"), book.Write(&file)); err != nil {
		t.Fatal(err)
	}
	check(t, asPairs, []fileCase{ok("read me", file.String(), "a>b", `sheet "s1"`)})
}

// The checksums of an archive would stop most changes to a whole workbook, so this changes the cells of its sheet.
func FuzzWorkbook(f *testing.F) {
	f.Add(`<row r="2"><c r="B2"><v>1</v></c><c t="inlineStr"><is><t>a</t></is></c></row>`)
	f.Add(`<row><c t="s"><v>0</v></c><c t="b"><v>1</v></c></row><row r="9"><c r="C9"><f>A1</f><v>2.5</v></c></row>`)
	const schemas = "http://schemas.openxmlformats.org/"
	link := func(kind, target string) string {
		return `<Relationships xmlns="` + schemas + `package/2006/relationships"><Relationship Id="r" Type="` +
			schemas + `officeDocument/2006/relationships/` + kind + `" Target="` + target + `"/></Relationships>`
	}
	const space = ` xmlns="` + schemas + `spreadsheetml/2006/main"`
	const book = `<workbook` + space + ` xmlns:r="` + schemas + `officeDocument/2006/relationships">` +
		`<sheets><sheet name="s" sheetId="1" r:id="r"/></sheets></workbook>`
	withCells := func(rows string) string {
		return zipped("[Content_Types].xml", `<Types xmlns="`+schemas+`package/2006/content-types"/>`,
			"_rels/.rels", link("officeDocument", "xl/workbook.xml"), "xl/workbook.xml", book,
			"xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/sheet1.xml"),
			"xl/worksheets/sheet1.xml", "<worksheet"+space+"><sheetData>"+rows+"</sheetData></worksheet>")
	}
	sound := tempFile(f, "sound", withCells("<row><c><v>7</v></c><c><v>8</v></c></row>"))
	if got, err := asPairs(f.Context(), sound, Options{}); got != "7>8" {
		f.Fatalf("a sound workbook gives %q, %v", got, err)
	}
	f.Fuzz(func(t *testing.T, rows string) {
		survive(t, []byte(withCells(rows)), Options{}, grid.ForPairs, grid.ForTable)
	})
}

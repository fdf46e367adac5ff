package dataset

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
)

// ok is a file that gives a result, and a note if one is named.
func ok(name, content, want string, note ...string) fileCase {
	return fileCase{name: name, content: content, want: want, note: strings.Join(note, "")}
}

// refused is a file that is refused at a line, or as a whole if that is 0.
func refused(name, content string, line int, want string) fileCase {
	return fileCase{name: name, content: content, want: want, line: line, fails: true}
}

func (c fileCase) with(opts Options) fileCase {
	c.opts = opts
	return c
}

func where(conditions ...string) Options { return Options{Where: conditions} }

const (
	triangleMatrix = "0,1,1\n1,0,1\n1,1,0\n"
	adjacencyList  = "a b c d\nb c\nc d e\nf\n"
	returns        = "order,item,quantity\no1,tea,2\no1,jam,-1\no2,tea,1\no2,jam,-3\n"
)

var pairLayoutCases = []fileCase{
	refused("square", triangleMatrix, 0, "adjacency matrix"),
	refused("named square", ",a,b,c\na,0,1,0\nb,1,0,2\nc,0,2,0\n", 0, "`Layout: matrix`"),
	ok("matrix", triangleMatrix, "0>1 | 0>2 | 1>0 | 1>2 | 2>0 | 2>1").with(Options{Layout: LayoutMatrix}),
	ok("named matrix", ",a,b,c\na,0,2,0\nb,,0,3\nc,0,0,0\n", "a>b:2 | b>c:3").with(Options{Layout: LayoutMatrix}),
	ok("no matrix", triangleMatrix, "0>1 | 1>0").with(Options{Layout: LayoutPairs}),
	refused("oblong matrix", "0,1,1\n1,0,1\n", 0, "`ReadGroups`").with(Options{Layout: LayoutMatrix}),
	refused("adjacency list", adjacencyList, 0, "`Layout: lists`"),
	ok("lists", adjacencyList, "a>b | a>c | a>d | b>c | c>d | c>e", `"f"`).with(Options{Layout: LayoutLists}),
	ok("by name.adjlist", "#run.py\n# GMT Mon\n# \na b c\nb c\n", "a>b | a>c | b>c"),
	ok("networkx", "a b {}\nb c {'k': 'x y', 'weight': np.float64(2.5)}\n", "a>b:1 | b>c:2.5"),
	ok("networkx with commas", "New York,b,{'weight': 2, 'k': 1}\n", "New York>b:2"),
	ok("double colons", "1::2::3\n2::4::5\n", "1>2:3 | 2>4:5"),
	ok("colons in ids", "a::b c::d\nc::d e::f\n", "a::b>c::d | c::d>e::f"),
	ok("commas in ids", strings.Repeat("a,_b c\nc d\nd a,_b\n", 2), strings.Repeat("a,_b>c | c>d | d>a,_b | ", 2)[:45]),
	refused("a slip among commas", "a b,c\nd e,f\ng h\n", 3, "expected 2 cells"),
	ok("given separator", "a/b\n", "a>b").with(Options{Separator: "/"}),
	ok("write.table", "\"from\" \"to\"\n\"1\" \"a\" \"b\"\n\"2\" \"b\" \"c\"\n", "a>b | b>c"),

	ok("Unix times", "a b 1700000000\nb c 1700004111\n", "a>b | b>c", "looks like times"),
	ok("milliseconds", "x,y,ts\na,b,1700000000123\n", "a>b", "looks like times"),
	ok("dates", "a,b,2024-01-31\n", "a>b", "looks like times"),
	ok("large weights", "a b 1700000000\n", "a>b:1.7e+09").with(columns("1", "2", "3")),
	refused("one id and a weight", "source,w\na,1\nb,2\n", 0, `column "w" is named like a weight`),
	refused("words and counts", "word,n\ntea,1\njam,2\n", 0, `column "n" is named like a weight`),
	ok("letters for ids", "v,w\n1,2\n2,3\n", "1>2 | 2>3"),
	ok("totals", "from,to,weight\na,b,2\nTotal,c,3\nTotal,,5\n", "a>b:2 | Total>c:3", `rows of totals: "Total"`),
	ok("full-width digits", "a,b,１．５\nb,c,２\n", "a>b:1.5 | b>c:2"),
	ok("no-break spaces", "a b,c\nc,a\u00a0b\n", "a b>c | c>a\u00a0b", "kind of space"),
	refused("years", "a b 1999\nb c 2004\n", 0, "years or weights"),
	refused("distances", "a,b,distance_km\np,q,2.5\n", 0, "a larger weight means closer"),
	ok("near pairs", "a,b,dist\np,q,2\nq,r,9\n",
		"p>q").with(Options{Columns: []string{"a", "b"}, Where: []string{"dist<5"}}),
	refused("triples", "a\tknows\tb\nb\tknows\tc\n", 0, "`Columns: 1,3`"),
	refused("users and movies", "userId,movieId\n1,2\n2,3\n", 0, "`ReadGroups` keeps them apart"),
	ok("users and movies apart", "userId,movieId\nu1,m2\nu2,m3\n", "u1>m2 | u2>m3"),
	ok("ignored column", "a,x,b\nb,x,c\n", "a>b | b>c").with(Options{Ignore: []string{"2"}}),

	ok("float ids", "from,to\n1,2.0\n2,3.0\n", "1>2 | 2>3", "only in spelling"),
	ok("scientific ids", "1e+05,7\n100000,8\n", "100000>7 | 100000>8"),
	ok("versions", "2,2.0\n2.0,2.1\n", "2>2.0 | 2.0>2.1", "kept apart"),
	ok("all float ids", "1.0,2.0\n", "1.0>2.0"),
}

func TestLayoutsOfPairs(t *testing.T) { check(t, asPairs, pairLayoutCases) }

var groupLayoutCases = []fileCase{
	ok("ratings", "user,f1,f2,f3\nu1,2.0,,4.0\nu2,,3.0,\n", "u1>f1:2 | u1>f3:4 | u2>f2:3"),
	ok("numbered ratings", "userId,7,8,9\n1,0,0,4\n2,0,3,0\n", "1>9:4 | 2>8:3",
		`items that have no pair but of weight 0: "7"`),
	ok("lists", "g1,a,b\ng2,c\n", "g1>a | g1>b | g2>c").with(Options{Layout: LayoutLists}),
	refused("returns", returns, 3, "\"-1\" is negative; `Where: \"quantity>0\"` leaves out the 2 rows"),
	ok("no returns", returns, "o1>tea:2 | o2>tea:1", "left out 2 rows of 4").with(where("quantity>0")),
	refused("guests", "user,item\nu,a\n,b\n,c\n", 3, "`Where: \"user!=\"` leaves out the 2 rows"),
	ok("no guests", "user,item\nu,a\n,b\n", "u>a").with(where("user!=")),
	ok("dislikes", "type,user,item\n"+strings.Repeat("like,u,a\n", 9)+"dislike,u,a\n",
		strings.Repeat("u>a | ", 9)+"u>a",
		`(1 of "dislike", 9 of "like")`),
	ok("likes", "type,user,item\nlike,u,a\ndislike,u,b\n", "u>a").with(where("type = like")),
	refused("no items", "user,rating,date\nu,5,2024-01-13\n", 0, `column "date" holds times`),
	ok("days", "date,dish\n2024-01-13,soup\n", "2024-01-13>soup").with(Options{Header: HeaderPresent}),
	refused("no row meets it", returns, 0, "none of its 4 rows").with(where("item=rice")),
	refused("no condition", returns, 0, "give a column").with(where("item>tea")),
}

func TestLayoutsOfGroups(t *testing.T) { check(t, asGroups, groupLayoutCases) }

var basketLayoutCases = []fileCase{
	ok("flags", "tea,jam,rye\nFALSE,TRUE,TRUE\nTRUE,FALSE,FALSE\n", "2>jam | 2>rye | 3>tea"),
	ok("flags and remarks", "a,b,c,note\nno,yes,no,late\nyes,no,yes,late\n", "2>b | 3>a | 3>c",
		`ignoring column "note"`),
	ok("margins", "id,a,b,c,All\np,0,2,1,3\nq,0,0,4,4\nAll,0,2,5,7\n", "p>b:2 | p>c:1 | q>c:4", "sum of the others"),
	ok("fenced", "```csv\na,b\nc\n```\n", "2>a | 2>b | 3>c"),
	ok("bits without names", "0,0,1\n1,1,0\n0,1,0\n", "1>2 | 2>0 | 2>1 | 3>1"),
	ok("pivot", "Invoice No.,tea,jam,rye\nI5,0.0,2.0,1.0\nI6,3.0,0.0,0.0\n", "I5>jam:2 | I5>rye:1 | I6>tea:3"),
	ok("ratings", "user,film1,film2,film3\nu1,2,,4\nu2,,3,\n", "u1>film1:2 | u1>film3:4 | u2>film2:3"),
	refused("full matrix", "tea,jam\n1,2\n3,1\n", 0, "quantities or items"),
	ok("numbers as items", "item1,item2,item3\n0,7,9\n4,0,\n5,,\n7,9,\n",
		"2>0 | 2>7 | 2>9 | 3>4 | 3>0 | 4>5 | 5>7 | 5>9"),
	ok("order lines", "order,item,qty\n1,tea,2\n1,jam,1\n2,tea,1\n", "1>tea:2 | 1>jam:1 | 2>tea:1"),
	refused("bare order lines", numbered("%[1]d,tea\n%[1]d,jam\n", 5), 0, "`ReadGroups`"),
	ok("lists with ids", "order,item1,item2\no1,a,b\no2,c\n", "o1>a | o1>b | o2>c"),
	ok("padded", "a,b,c\nb,nan,nan\n", "1>a | 1>b | 1>c | 2>b", `"nan" at the end of a row is padding`),
	ok("padded with zeros", "3 4 5\n7 0 0\n", "1>3 | 1>4 | 1>5 | 2>7"),
	ok("nan is a bread", "nan,dal\nrice,nan\n", "1>nan | 1>dal | 2>rice | 2>nan"),
	ok("ignored id", "user_id,a,b\nu,x,y\n", "2>x | 2>y").with(Options{Ignore: []string{"user_id"}}),
}

func TestLayoutsOfBaskets(t *testing.T) { check(t, asBaskets, basketLayoutCases) }

var (
	multiLabel = Options{MultiLabel: true}
	annotated  = "id,annotator,label\na,p,x\na,q,x\na,r,y\nb,p,x\nb,q,y\nc,p,y\n"
)

var labelLayoutCases = []fileCase{
	ok("minus one", "a,0\nb,-1\nc,1\nd,-1.0\n", "a=0 | c=1", `1 row of "-1": unlabelled`),
	ok("plus and minus one", "a,1\nb,-1\n", "a=1 | b=-1"),
	ok("a scale", "a,-2\nb,-1\nc,0\nd,1\n", "a=-2 | b=-1 | c=0 | d=1"),
	ok("sentiment", "a,0\nb,-1\nc,1\n", "a=0 | b=-1 | c=1").with(Options{AllClasses: true}),
	ok("markers", "a,cat\nb,NA\nc,?\nd,None\ne,none\n", "a=cat | e=none"),
	ok("markers by position", "0\nNA\n1\n", "=0 | = | =1"),
	refused("continents", "a,EU\nb,NA\n", 0, "`AllClasses` makes it a class, and `Unlabelled: NA`"),
	ok("own marker", "a,EU\nb,NA\nc,todo\n", "a=EU").with(Options{Unlabelled: []string{"NA", "todo"}}),
	ok("float classes", "a,1\nb,1.0\nc,2.0\n", "a=1 | b=1 | c=2", "only in spelling"),
	ok("versions", "a,1.0\nb,1.1\n", "a=1.0 | b=1.1"),

	ok("one-hot", "id,label_red,label_blue\na,1,0\nb,0,1\nc,0,0\n", "a=red | b=blue"),
	ok("numbered one-hot", "id,class_1,class_2\na,0.0,1.0\n", "a=2"),
	ok("one-hot without ids", "red,blue\nTrue,False\nFalse,False\nFalse,True\n", "=red | = | =blue"),
	ok("one-hot array", npy("|u1", "False", "3, 2", "\x00\x01\x01\x00\x00\x01"), "=1 | =0 | =1"),
	ok("a class beside a flag", "id,label,new\na,0,1\nb,1,0\n", "a=0 | b=1"),
	refused("ragged", "a x\nb x y z\nc y\n", 2, "`MultiLabel`"),
	ok("several cells", "a x\nb x y z\nc\n", "a=x | b=x | b=y | b=z").with(multiLabel),
	ok("several columns", "id,label1,label2\na,x,\nb,x,y\n", "a=x | b=x | b=y").with(multiLabel),
	refused("which column", "id,label1,label2\na,x,y\n", 0, "could hold the labels"),
	ok("one cell", "id,label\na,x;y\nb,\"['y', 'z']\"\n", "a=x | a=y | b=y | b=z").with(multiLabel),
	ok("long form", "a,\"x, y\"\na,z\n", "a=x, y | a=z").with(multiLabel),
	ok("majority", annotated, "a=x | c=y", `dispute 1 id, and the majority wins: "a"`),
	ok("tie", annotated, "a=x | c=y", `tie on 1 id, left unlabelled: "b"`),

	ok("unusual name", "kind\n"+strings.Repeat("a\nb\n", 5), strings.Repeat("=a | =b | ", 5)[:47]),
	ok("words alone", strings.Repeat("ham\nspam\n", 10), strings.Repeat(" | =ham | =spam", 10)[3:], "no header"),
	ok("a rare class first", "x\n"+strings.Repeat("a\nb\n", 10)+"x\n", "=x"+strings.Repeat(" | =a | =b", 10)+" | =x"),
	ok("a class with a usual name", "target\nlure\ntarget\n", "=target | =lure | =target"),
	ok("named after a class", "spam\nham\nspam\n", "=ham | =spam").with(Options{Header: HeaderPresent}),
	ok("joined files", "label\nham\nlabel\nspam\n", "=ham | =spam", "repeat the header"),
	ok("swapped", "team,member\nred,0\n", "0=red").with(columns("member", "team")),
	ok("one given", "team,member\nred,7\n", "7=red").with(columns("team")),
	ok("ignored", "id,label,team\n0,a,red\n", "0=red").with(Options{Ignore: []string{"label"}}),
	ok("in the data", "length,width,kind\n0.5,1,fern\n1.5,2,moss\n", "=fern | =moss").with(columns("kind")),
	ok("beside messages", "v1,v2,,\nham,see you at noon,,\n", "=ham").with(columns("v1")),
	ok("before bare messages", "ham,a, b\nspam,c\nham,d\nspam,e\n", "=ham | =spam | =ham | =spam").with(columns("1")),
	refused("ids or not", "who,age,team\nann,3,red\nbo,4,blue\n", 0, "`ID: who`").with(columns("team")),
	ok("write.table", "\"x\"\n\"a\" 1\n\"b\" 2\n", "a=1 | b=2"),
}

func TestLayoutsOfLabels(t *testing.T) { check(t, asLabels, labelLayoutCases) }

var tableLayoutCases = []fileCase{
	ok("write.table", "\"a\" \"b\"\n\"r1\" 1.5 2\n\"r2\" 2.5 3\n", "a,b | r1[1.5 2] | r2[2.5 3]"),
	ok("write.table with tabs", "a\tb\nr1\t1.5\t2\nr2\t2.5\t3\n", "a,b | r1[1.5 2] | r2[2.5 3]"),
	refused("thousands or not", "id;x\na;1.250\nb;900\n", 2, "`Decimal: comma`"),
	refused("thousands between tabs", "id\tx\na\t1.250\nb\t900\n", 2, "`Decimal: comma`"),
	ok("thousands", "id;x\na;1.250\nb;900\n", "x | a[1250] | b[900]").with(Options{Decimal: "comma"}),
	ok("thousandths", "id;x\na;1.250\nb;0.900\n", "x | a[1.25] | b[0.9]"),
	ok("shown by another column", "x,y\n\"1,250\",\"2,000.5\"\n", "x,y | 0[1250 2000.5]"),
	ok("markers", "age,x\n3,1\nunknown,1\n-,1\n", "age,x | 0[3 1] | 1[NaN 1] | 2[NaN 1]",
		`"unknown", "-" in column "age"`),
	refused("free text", "x,a,b\n"+numbered("1,p%[1]d,q%[1]d\n", 20), 0, "`Ignore: a,b`"),
	ok("encodings of Python", "x\n1\n", "x | 0[1]").with(Options{Encoding: "utf-8-sig"}),
	ok("two header rows", "Who,Size,\nwho,x,y\na,1,2\nb,3,4\n", "who[a b],x,y | 0[0 1 2] | 1[1 3 4]"),
	ok("a common first row", strings.Repeat("a,x\nb,y\n", 3),
		"column 1[a b],column 2[x y] | 0[0 0] | 1[1 1] | 2[0 0] | 3[1 1] | 4[0 0] | 5[1 1]"),
	ok("cp932", "\x83J\n1\n", "カ | 0[1]").with(Options{Encoding: "cp932"}),
}

func TestLayoutsOfTables(t *testing.T) { check(t, asTable, tableLayoutCases) }

func TestColumnsThatAreNoFeatures(t *testing.T) {
	for _, c := range []struct {
		content, want string
		opts          Options
	}{
		{"Sr No,a\n" + numbered("%d,7\n", 20), "a | 0[7] | 1[7]", Options{}},
		{"Sr No,a\n" + numbered("%d,7\n", 20), "Sr No,a | 0[0 7]", columns("1", "2")},
		{"x,a\n" + numbered("%d,7\n", 20), "x,a | 0[0 7]", Options{}},
		{"cabin,a\n" + numbered("c%d,7\n,8\n,9\n", 20), "a | 0[7] | 1[8] | 2[9]", Options{}},
		{"cabin,a\n" + numbered("c%d,7\n,8\n,9\n", 1100), "a | 0[7] | 1[8] | 2[9]", Options{}},
	} {
		got, err := asTable(t.Context(), tempFile(t, "table.csv", c.content), c.opts)
		if err != nil || !strings.HasPrefix(got, c.want) {
			t.Errorf("got %.60q, %v; want %q", got, err, c.want)
		}
	}
}

func TestFolders(t *testing.T) {
	notes := writeFolder(t, map[string][]byte{
		"ham/1.txt": []byte("Lunch\nat noon"), "spam/2": []byte("win"), "spam/3.pdf": nil,
	})
	ok("", "", "ham/1.txt>lunch | ham/1.txt>at | ham/1.txt>noon | spam/2>win", `"spam/3.pdf"`).verify(t, asText, notes)
	ok("", "", "ham/1.txt=ham | spam/2=spam").verify(t, asLabels, notes)
	refused("", "", 0, "`Columns` does not apply").with(columns("1")).verify(t, asLabels, notes)
	refused("", "", 2, "`Encoding`").verify(t, asText, writeFolder(t, map[string][]byte{"a.txt": []byte("a\n\xff")}))

	split := writeFolder(t, map[string][]byte{"train/cat/1.png": nil, "val/dog/2.png": nil, "test/3.png": nil})
	ok("", "", "train/cat/1.png=cat | val/dog/2.png=dog", `"test/3.png"`).verify(t, asLabels, split)
	vehicles := writeFolder(t, map[string][]byte{"train/1.png": nil, "bus/2.png": nil})
	ok("", "", "bus/2.png=bus | train/1.png=train").verify(t, asLabels, vehicles)
	flat := writeFolder(t, map[string][]byte{"train/1.png": nil, "test/2.png": nil})
	refused("", "", 0, "split the data").verify(t, asLabels, flat)
}

func TestAnOptionHasAnEffectOrIsRefused(t *testing.T) {
	array := npy("|u1", "False", "1, 2", "\x00\x01")
	check(t, asText, []fileCase{
		ok("ignored id", "user_id,text\nu,a\nu,b\n", "0>a | 1>b").with(Options{Ignore: []string{"user_id"}}),
		refused("layout", "a\n", 0, "`Layout` does not apply to text").with(Options{Layout: LayoutLists}),
		refused("decimal", "a\n", 0, "`Decimal` does not apply").with(Options{Decimal: "comma"}),
		refused("two ids", "a,b,c\n", 0, "leave out `ID`").with(Options{Columns: []string{"1", "2"}, ID: "3"}),
	})
	check(t, asPairs, []fileCase{
		refused("separator", array, 0, "`Separator` does not apply").with(Options{Separator: ","}),
		refused("header", array, 0, "`Header: HeaderPresent` does not apply").with(Options{Header: HeaderPresent}),
		refused("id", "a,b\n", 0, "`ID` does not apply").with(Options{ID: "1"}),
		refused("unknown layout", "a,b\n", 0, "pairs, lists or matrix").with(Options{Layout: "grid"}),
		refused("unknown mark", "a,b\n", 0, "point or comma").with(Options{Decimal: "dot"}),
	})
}

func TestAFileThatCannotFitInMemoryIsRefusedAsItArrives(t *testing.T) {
	row := strings.Repeat("7 ", 999) + "7\n"
	path := tempFile(t, "large.gz", strings.Repeat(gzipped(strings.Repeat(row, 1000)), 1000))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(64 << 20))
	for name, read := range map[string]reader{"table": asTable, "baskets": asBaskets} {
		var done, total int64
		_, err := read(t.Context(), path, Options{Progress: func(_ string, d, n int64) { done, total = d, n }})
		if !errors.Is(err, eigenpair.ErrLimit) || !strings.Contains(fmt.Sprint(err), "GOMEMLIMIT") || done > total/10 {
			t.Errorf("%s: got %v after %d of %d bytes", name, err, done, total)
		}
	}
}

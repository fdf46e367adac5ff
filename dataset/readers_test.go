package dataset

import (
	"fmt"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
)

var basketCases = []fileCase{
	{name: "ragged.csv", content: "whole milk\nwhole milk,rolls/buns,tea\n\ntea,,\n",
		want: "1>whole milk | 2>whole milk | 2>rolls/buns | 2>tea | 4>tea"},
	{name: "single items.csv", content: "whole milk\ngreen tea\n", want: "1>whole milk | 2>green tea"},
	{name: "spaces.dat", content: "1 2 3 \n2\n", want: "1>1 | 1>2 | 1>3 | 2>2"},
	{name: "spaces.csv", content: "1 2\n2\n", want: "1>1 | 1>2 | 2>2"},
	{name: "comment", content: "# shop\na;b\n", want: "2>a | 2>b"},
	{name: "title", content: "March\n\na,b\nc\n", line: 1, want: "may be a title"},
	{name: "no title", content: "a\n\na,b\nc\n", want: "1>a | 3>a | 3>b | 4>c"},
	{name: "header", content: "Item 1,Item 2\na,b\nc,\n", want: "2>a | 2>b | 3>c"},
	{name: "items like names", content: "item1,item2\nitem3\n", want: "1>item1 | 1>item2 | 2>item3"},
	{name: "id column", content: "t1,a,b\nt2\n", opts: Options{ID: "1"}, want: "t1>a | t1>b", note: `no items: "t2"`},
}

func TestBaskets(t *testing.T) { check(t, asBaskets, basketCases) }

func TestAHugeBasketTakesMemoryInProportion(t *testing.T) {
	cost := func(items int) uint64 {
		path := tempFile(t, "huge", numbered("i%d,", items)+"\ni1,i2\n")
		return allocated(func() {
			baskets, err := ReadBaskets(t.Context(), path, Options{})
			if err != nil || len(baskets.ItemIDs) != items || len(baskets.Item) != items+2 ||
				baskets.Kind != eigenpair.KindBaskets {
				t.Fatalf("got error %v, or the wrong counts", err)
			}
		})
	}
	small := cost(5_000)
	large := cost(50_000)
	if large > 20*small {
		t.Errorf("ten times the items allocate %d bytes, against %d", large, small)
	}
}

var messageCases = []fileCase{
	{name: "plain.txt", content: "Hi, \"Ann\n\n# ok, OK\n:-)\n", want: "1>hi | 1>ann | 3>ok | 3>ok",
		note: `no words: "4"`},
	{name: "plain with a usual name", content: "text, me\nok\nfine\n", want: "1>text | 1>me | 2>ok | 3>fine"},
	{name: "header.csv", content: "label,Text,id\nham,\"a,\nb\",m1\n", want: "m1>a | m1>b",
		note: `ignoring column "label"`},
	{name: "header without an extension", content: "type\tmessage\nham\ta b\nspam\tc\n", want: "0>a | 0>b | 1>c",
		note: "numbered from 0"},
	{name: "one column.csv", content: "text\nhi, you\n\"a, b\"\n", want: "0>hi | 0>you | 1>a | 1>b"},
	{name: "chosen", content: "ham\t\"Hi\" you\nspam\twin\n", opts: columns("2"), want: "0>hi | 0>you | 1>win"},
	{name: "chosen with ids", content: "m1\thi\n", opts: columns("1", "2"), want: "m1>hi"},
	{name: "not chosen.tsv", content: "ham\thi\nspam\twin\n", fails: true, want: "`Columns`"},
	{name: "repeated id.csv", content: "id,text\n1,a\n1,b\n", line: 3, want: "earlier row"},
	{name: "no words", content: "?!\n", fails: true, want: "no message has a word"},
}

func TestText(t *testing.T) { check(t, asText, messageCases) }

func TestALabelBesideAMessageIsNeverEmbeddedUnasked(t *testing.T) {
	for format, column := range map[string]string{
		"%s\t%s": "2", "%s,%s": "2", "%s; %s": "2", "%s|%s": "2", "%s: %s": "2", "[%s] %s": "2", "__label__%s %s": "2",
		"%[2]s\t%[1]s": "1", "%[2]s,%[1]s": "1", "%[2]s __label__%[1]s": "1",
	} {
		var content string
		for i, message := range []string{"a, b", "c", "d, e, f", "g h"} {
			content += fmt.Sprintf(format+"\n", []string{"ham", "spam"}[i%2], message)
		}
		check(t, asText, []fileCase{
			{name: "refused", content: content, fails: true,
				want: `ham", which may be a label or an id; ` + "`Columns: " + column},
			{name: "picked", content: content, opts: columns(column),
				want: "0>a | 0>b | 1>c | 2>d | 2>e | 2>f | 3>g | 3>h"},
		})
	}
	check(t, asText, []fileCase{
		{name: "whole", content: "ham\thi\n", opts: Options{Separator: "none"}, want: "1>ham | 1>hi"},
		ok("one opening", "A café, b\nA café, c\n", "1>a | 1>café | 1>b | 2>a | 2>café | 2>c"),
		refused("one opening and a label", "Hi, a,0\nHi, b,1\nHi, c,0\nHi, d,1\n", 0, "the lines end with a field"),
		refused("sorted by label", numbered("ham, a%d\n", 300)+"spam, b\n", 0, "the lines start with a field"),
		{name: "prose", content: "oh, a\nno, b\nyes, c\n", want: "1>oh | 1>a | 2>no | 2>b | 3>yes | 3>c"},
	})
}

var labelCases = []fileCase{
	{name: "id and label", content: "id,label\na,left\nx,right\nghost,left\n", want: "a=left | x=right | ghost=left"},
	{name: "class first", content: "Class;ID\nleft;a\n", want: "a=left"},
	{name: "node and category", content: "node,category\na,left\n", want: "a=left"},
	{name: "id and target", content: "id,target\n0,8\n", want: "0=8"},
	{name: "one usual name", content: "id,species\na,cat\n", want: "a=cat"},
	{name: "a usual name for ids", content: "user,country\nann,fr\n", want: "ann=fr"},
	{name: "a class like a name", content: "a,class\nb,style\n", want: "a=class | b=style",
		note: `if "a", "class" is one`},
	{name: "no header", content: "blog.com\t0\nother.org\t1\n", want: "blog.com=0 | other.org=1"},
	{name: "an id like a name", content: "name,noun\nrun,verb\ncat,noun\n", want: "name=noun | run=verb | cat=noun"},
	{name: "repeats", content: "a,x\na,y\na,x\n", want: "a=x | a=y | a=x"},
	{name: "other columns", content: "score,label,user_id\n1,x,a\n", want: "a=x"},
	{name: "pandas index", content: ",label\n5,x\n7,y\n", want: "5=x | 7=y"},
	{name: "pandas index and id", content: ",node,label\n0,a,x\n", want: "a=x"},
	{name: "unlabelled", content: "a,x\nb,\nc,NA\n", want: "a=x", note: `unlabelled: "b"`},
	{name: "one column", content: "3\n1\n", want: "=3 | =1"},
	{name: "one column of phrases", content: "label\nred wine\nwhite wine\n", want: "=red wine | =white wine"},
	{name: "one column with a gap", content: "label\n\ncat\n\ndog\n", want: "= | =cat | = | =dog", note: "by position"},
	{name: "gaps at both ends", content: "\ncat\n\"\"\ndog\n\n", want: "= | =cat | = | =dog | ="},
	{name: "predictions", content: "id,label,confidence\na,x,0.9\n", fails: true, want: `a column "checked"`},
	{name: "resaved queue", content: "Score;Label;ID;Labelled\r\n0,9;x;a;FALSE\r\n", fails: true, want: "guesses"},
	{name: "applied", content: "id,f1,label,confidence\na,1,x,1\n", opts: columns("1", "3"), fails: true,
		want: "guesses"},
	{name: "checked", content: "id,label,confidence,Checked\na,x,1,X\nb,y,1,\nc,y,1,FALSE\n", want: "a=x",
		note: "marked"},
	{name: "none checked", content: "id,label,confidence,checked\na,x,1,\n", fails: true, want: "no row is marked"},
	{name: "unclear mark", content: "id,label,confidence,checked\na,x,1,later\n", line: 2, want: `"later"`},
	{name: "corrected", content: "id,label,confidence,truth\na,x,1,y\n", opts: columns("id", "truth"), want: "a=y"},
	{name: "letter case", content: "a,Spam\nb,spam\n", want: "a=Spam | b=spam", note: "letter case"},
	{name: "three columns", content: "a,x,1\n", fails: true, want: "which holds the labels"},
	{name: "only a header", content: "source,target,w\n", fails: true, want: "no rows"},
	{name: "all empty", content: "id,label\na,\n", fails: true, want: "every label is empty"},
}

func TestLabels(t *testing.T) { check(t, asLabels, labelCases) }

var tableCases = []fileCase{
	{name: "mixed", content: "size,ID,colour\n1.5,a,red\nNA,b,\n-2e1,c,NA\n",
		want: "size,colour[red NA] | a[1.5 0] | b[NaN NaN] | c[-20 1]"},
	{name: "no header", content: "1,2\n3,4\n", want: "column 1,column 2 | 0[1 2] | 1[3 4]", note: "numbered from 0"},
	{name: "missing in the first row", content: "NA,?\n3,4\n", want: "column 1,column 2 | 0[NaN NaN] | 1[3 4]"},
	{name: "only categories", content: "hue,fit\nred,big\nred,big\n", want: "hue[red],fit[big] | 0[0 0] | 1[0 0]"},
	{name: "pandas index", content: ",x\n5,1\n7,2\n", want: "x | 5[1] | 7[2]"},
	{name: "pandas names", content: "0,1,2,3\n5,5,5,5\n", want: "0,1,2,3 | 0[5 5 5 5]"},
	{name: "years", content: "land,2023,2024\nfr,5,5\n", opts: Options{ID: "1"}, want: "2023,2024 | fr[5 5]"},
	{name: "first column names rows", content: "patient_id,x\n7,1\n", want: "x | 7[1]"},
	{name: "id and ignore", content: "x,who,y\n1,a,2\n", opts: Options{ID: "who", Ignore: []string{"3"}},
		want: "x | a[1]"},
	{name: "columns", content: "id,x,y,z\na,1,2,3\n", opts: columns("z", "x"), want: "z,x | a[3 1]"},
	{name: "decimal commas", content: "x;y\n0,5;−1,250\n", want: "x,y | 0[0.5 -1.25]"},
	{name: "thousands", content: "sep=;\nx\n1,250.5\n1.250,5\n-1.250.000\n1\u00a0250\n",
		want: "x | 0[1250.5] | 1[1250.5] | 2[-1.25e+06] | 3[1250]"},
	{name: "numbers for names", content: "id,400,410\na,1,2\n", want: "400,410 | a[1 2]"},
	{name: "one column with a gap", content: "x\n1\n\n3\n", want: "x | 0[1] | 2[3]", note: "blank lines"},
	{name: "total", content: "id,x\na,1\nTotal,1\n", want: "x | a[1]", note: "sums the others"},
	{name: "an oil company", content: "id,x\na,1\nTotal,5\n", want: "x | a[1] | Total[5]"},
	{name: "stray word", content: "x,y\n1,2\n3,oops\n5,6\n", line: 3, want: `"oops" in column "y"`},
	{name: "stray word first", content: "x,y\n1,oops\n3,4\n5,6\n", line: 2, want: `"oops"`},
	{name: "stray word late", content: "x\n" + numbered("%d\n", 300) + "oops\n", line: 302, want: `"oops"`},
	{name: "dressed numbers", content: "x;y\n$1,200.50;1\n$3;2\n", line: 2, want: "plain number"},
	{name: "infinity", content: "x,y\n1,2\n3,inf\n", line: 3, want: "finite"},
	{name: "distinct text", content: "x,note\n" + numbered("%[1]d,note %[1]d\n", 30), fails: true, want: "`ReadText`"},
	{name: "many categories", content: "x,note\n" + numbered("%[1]d,note %[1]d\n", 2000), fails: true,
		want: "limit of 1000"},
	{name: "repeated id", content: "id,x\na,1\na,2\n", line: 3, want: "earlier row"},
	{name: "repeated name", content: "x,x\n1,2\n", fails: true, want: "several columns"},
	{name: "only ids", content: "id\na\n", fails: true, want: "no column of features"},
}

func TestTables(t *testing.T) { check(t, asTable, tableCases) }

func TestColumnKinds(t *testing.T) {
	for content, want := range map[string]string{
		"x,doors\n" + strings.Repeat("1,2\n1,4\n1,5more\n", 4): "2 4 5more",
		"x,late\n" + strings.Repeat("1,\n", 300) + "1,red\n":   "red",
	} {
		table, err := ReadTable(t.Context(), tempFile(t, "table.csv", content), Options{})
		if err != nil || strings.Join(table.Columns[1].Categories, " ") != want {
			t.Errorf("got %v, %v; want the categories %s", table, err, want)
		}
	}
}

func TestTablesLikeAModel(t *testing.T) {
	named := Options{Like: []eigenpair.Column{{Name: "size"}, {Name: "zone", Categories: []string{"A", "1"}}}}
	unnamed := Options{Like: []eigenpair.Column{{Name: "column 2"}, {Name: "column 3"}}}
	keyed := Options{Like: []eigenpair.Column{{Name: "shop_id"}}}
	check(t, asTable, []fileCase{
		{name: "by name", content: "Zone,label,id,size\n01,x,a,2\n", opts: named, want: "size,zone[01] | a[2 0]",
			note: `ignoring column "label"`},
		{name: "by position", content: "2,1\n", opts: named, want: "size,zone[1] | 0[2 0]"},
		{name: "empty category column", content: "size,zone\n2,\n", opts: named, want: "size,zone[] | 0[2 NaN]"},
		{name: "model without names", content: "id,x,y\na,1,2\n", opts: unnamed, want: "column 2,column 3 | a[1 2]"},
		{name: "feature named like an id", content: "shop_id\n4\n4\n", opts: keyed, want: "shop_id | 0[4] | 1[4]"},
		{name: "missing column", content: "size,other\n1,2\n", opts: named, fails: true,
			want: `needs one column "zone"`},
		{name: "wrong width", content: "1,2,3\n", opts: named, fails: true, want: "takes 2 columns"},
		{name: "word for a number", content: "size,zone\nbig,A\n", opts: named, line: 2, want: `"big"`},
	})
}

var vectorCases = []fileCase{
	{name: "ours", content: "id,f1,f2,label,confidence\n007,1,2,x,0.5\n", want: "007[1 2]"},
	{name: "words", content: "the 0.5 1\n, 2 3\n\" 4 5\nof 6 7\n", want: `the[0.5 1] | ,[2 3] | "[4 5] | of[6 7]`},
	{name: "titles", content: "id,title,f1\na,Up,0.5\n", want: "a[0.5]", note: `ignoring column "title"`},
	{name: "numbered", content: "7,0.5,1\n3,1.5,2\n", want: "7[0.5 1] | 3[1.5 2]"},
	{name: "bare", content: "0.5,1\n1.5,2\n", want: "0[0.5 1] | 1[1.5 2]"},
	{name: "pandas", content: ",0,1\na,0.5,1\n", want: "a[0.5 1]"},
	{name: "word2vec", content: "2 2\n# 1 2 \n\"a\" 3 4\n", want: `#[1 2] | "a"[3 4]`, note: "word2vec"},
	{name: "word2vec of one number", content: "1 1\n7 2\n", want: "7[2]"},
	{name: "word2vec cut short", content: "3 2\na 1 2\n", fails: true, want: "ends after 1"},
	{name: "word2vec too long", content: "1 2\na 1 2\nb 1 2\n", line: 3, want: "more"},
	{name: "word2vec too narrow", content: "1 3\na 1 2\n", line: 2, want: "expected 4 cells"},
	{name: "missing", content: "id,f1\na,\nb,1\n", line: 2, want: "finite"},
}

func TestVectors(t *testing.T) { check(t, asVectors, vectorCases) }

var questionCases = []fileCase{
	{name: "answers",
		content: "question,first,second,answer\n1,a,b,SAME\n2,a,c,n\n3,b,c,\n4,c,d\n5,d,e,TRUE\n6,e,f,0\n",
		want:    "{1 a b 1} | {2 a c 2} | {3 b c 0} | {4 c d 0} | {5 d e 1} | {6 e f 2}"},
	{name: "from a spreadsheet", content: "\ufeffAnswer;Notes;Question;First;Second\r\nYes;sure;q1;'=a;b\r\n",
		want: "{q1 =a b 1}"},
	{name: "none answered", content: "question,first,second,answer\nq1,a,b,\n", want: "{q1 a b 0}"},
	{name: "unclear", content: "question,first,second,answer\n1,a,b,maybe\n", line: 2, want: `"maybe"`},
	{name: "no id", content: "question,first,second,answer\n1,a,,yes\n", line: 2, want: `"second" is empty`},
	{name: "another file", content: "id,label\na,b\n", fails: true, want: `no column "question"`},
}

func TestQuestions(t *testing.T) { check(t, asQuestions, questionCases) }

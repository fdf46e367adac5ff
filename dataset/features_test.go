package dataset

import (
	"testing"

	"github.com/eigenpair/eigenpair"
)

var asFeatures = spelled(ReadFeatures, func(input eigenpair.Input) []string {
	if groups, ok := input.(*eigenpair.Groups); ok {
		return append([]string{string(groups.Kind)}, spellGroups(groups)...)
	}
	table := input.(*eigenpair.Table)
	return append([]string{"table"}, spellVectors(&eigenpair.Vectors{
		IDs: table.IDs, K: len(table.Columns), Values: table.Values,
	})...)
})

func TestReadFeatures(t *testing.T) {
	const header = "id,feature,value\n"
	check(t, asFeatures, []fileCase{
		{name: "list", content: header + "a,x,2\nb,y,1\nc,z,0\n",
			want: "groups | a>x:2 | b>y:1", note: `no features: "c"`},
		{name: "list without names", content: "a\tx\t2\na\ty\t1\nb\tz\t1\nc\tw\t1\n",
			want: "groups | a>x:2 | a>y:1 | b>z:1 | c>w:1"},
		{name: "tags", content: "paper,tag\na,x\na,y\nb,z\nc,w\n", want: "groups | a>x:1 | a>y:1 | b>z:1 | c>w:1"},
		{name: "full list", content: header + "a,x,2\na,y,1\nb,y,3\n", want: "table | a[2 1] | b[0 3]"},
		{name: "signed list", content: header + "a,x,-2\nb,y,1\nc,z,1\n",
			want: "table | a[-2 0 0] | b[0 1 0] | c[0 0 1]"},
		{name: "sparse.libsvm", content: "0 1:2 900:1\n1 7:1\n0 9:1\n",
			want: "groups | 0>1:2 | 0>900:1 | 1>7:1 | 2>9:1"},
		{name: "text", content: "id,text\na,Red fox\nb,fox\n", want: "text | a>red | a>fox | b>fox"},
		{name: "abstracts", content: "paper,abstract\na,red\nb,dog\n", want: "text | a>red | b>dog"},
		{name: "table", content: "id,age,size\na,1,2\nb,3,4\n", want: "table | a[1 2] | b[3 4]"},
		{name: "ignored label", content: "id,text,topic\na,red,x\nb,fox,y\n", opts: Options{Ignore: []string{"topic"}},
			want: "text | a>red | b>fox"},
		{name: "other order", content: "value,source,feature,id\n2,s,x,a\n1,s,y,b\n", want: "groups | a>x:2 | b>y:1",
			note: `ignoring column "source"`},
		{name: "numbered names", content: "id,feature1,value\na,2,1\nb,3,1\n", want: "table | a[2 1] | b[3 1]"},
		{name: "no ids", content: "age,size\n1,2\n3,4\n", want: "name it with `ID`", fails: true},
		{name: "repeat", content: header + "a,x,1\nb,y,1\nb,y,2\na,x,1\n", want: `"y" again, as on line 3`, line: 4},
		{name: "infinite", content: header + "a,x,1\nb,y,inf\n", want: "not a finite number", line: 3},
		{name: "missing", content: header + "a,x,\nb,y,1\n", want: "not a finite number", line: 2},
		{name: "repeated row", content: "id,age,size\n1,1,2\n1,3,4\n", want: "used by an earlier row", line: 3},
	})
}

func TestReadTableTakesAListOfFeatures(t *testing.T) {
	like := Options{Like: []eigenpair.Column{{Name: "y"}, {Name: "x"}}}
	check(t, asTable, []fileCase{
		{name: "list", content: "node_id,feature_id,value\n0,3,1\n0,5,2\n1,3,4\n", want: "3,5 | 0[1 2] | 1[4 0]"},
		{name: "other order", content: "value,by,feature,id\n2,s,x,a\n1,s,y,a\n", want: "x,y | a[2 1]"},
		{name: "distinct ids", content: "id,feature,value,n\na,2,1,7\nb,3,1,8\n",
			want: "feature,value,n | a[2 1 7] | b[3 1 8]"},
		{name: "for a model", content: "id,feature,value\na,x,1\na,z,2\n", opts: like,
			want: "y,x | a[0 1]", note: `lacks: "z"`},
		{name: "one row each", content: "id,tag,score\na,x,1\nb,x,2\n", want: "tag[x],score | a[0 1] | b[0 2]"},
	})
}

func TestManySignedFeaturesStaySparse(t *testing.T) {
	path := tempFile(t, "signed.csv", "id,feature,value\na,f0,-2\n"+numbered("b%[1]d,f%[1]d,1\n", 120))
	input, err := ReadFeatures(t.Context(), path, Options{})
	groups, ok := input.(*eigenpair.Groups)
	if err != nil || !ok || groups.ItemIDs[groups.Item[0]] != "negative f0" || groups.Weights[0] != 2 {
		t.Errorf("got %T, %v", input, err)
	}
}

func TestOnlyAWideTableOfCountsStaysSparse(t *testing.T) {
	const header = "id,feature,value\n"
	for content, want := range map[string]bool{
		numbered("0 %[1]d1:1 %[1]d2:3\n", 200):             true,
		numbered("0 %[1]d1:1 %[1]d2:3\n", 90):              false, // narrow
		numbered("0 2:0.%[1]d1 %[1]d1:1\n", 200):           false, // a measurement beside one-hot categories
		header + numbered("r%[1]d,f%[1]d,1\n", 1001):       true,
		header + numbered("r%[1]d,f%[1]d,1\n", 1000):       false,
		header + numbered("a,f%[1]d,1\nb,g%[1]d,1\n", 600): false, // half full
	} {
		input, err := ReadTableOrCounts(t.Context(), tempFile(t, "rows.txt", content), Options{})
		if _, isSparse := input.(*eigenpair.Groups); err != nil || isSparse != want {
			t.Errorf("%.50q gives %T, %v", content, input, err)
		}
	}
}

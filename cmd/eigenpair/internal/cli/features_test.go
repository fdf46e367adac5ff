package cli_test

import (
	"fmt"
	"testing"
)

func TestAGraphWithFeaturesLabelsNewItems(t *testing.T) {
	inFolder(t, map[string]string{
		"cites.csv": "a,b\nb,c\nc,a\nx,y\ny,z\nz,x\n",
		"titles.csv": "id,text,field\na,red fox den,zoo\nb,fox cub,zoo\nc,red cub den,zoo\nd,fox den,zoo\n" +
			"x,star orbit,sky\ny,moon orbit,sky\nz,star moon dust,sky\n",
		"y.csv":      "id,label\na,zoo\nb,zoo\nx,sky\ny,sky\n",
		"new.csv":    "id,text,field\nn,moon,\n",
		"linked.csv": "m,a\n",
		"truth.csv":  "id,label\nn,sky\n",
	})
	stdout, stderr := exits(t, 0, "embed cites.csv --features titles.csv --ignore field -k 2 -o m.model")
	wantWords(t, stdout+stderr, "of 7 items", `only their features (1): "d"`)
	stdout, _ = exits(t, 0, "probe m.model y.csv --test truth.csv --features new.csv -o m.model")
	wantWords(t, stdout, "100.0%", "features alone", "marked by", "orbit")
	exits(t, 0, "apply m.model --features new.csv -o one.csv")
	wantWords(t, contentOf(t, "one.csv"), "\nn,", ",sky,")
	exits(t, 0, "apply m.model linked.csv --features new.csv -o two.csv")
	wantWords(t, contentOf(t, "two.csv"), ",zoo,", ",sky,")

	exits(t, 2, "apply m.model -o none.csv")
	exits(t, 2, "embed cites.csv --as groups --features titles.csv -o other.model")
	exits(t, 0, "embed cites.csv -o plain.model")
	_, stderr = exits(t, 2, "apply plain.model --features new.csv -o none.csv")
	wantWords(t, stderr, "made without --features")
}

func TestAWideSparseTableIsAboutItsRows(t *testing.T) {
	rows := ""
	for i := range 60 {
		first := 1 + i%2*5000
		rows += fmt.Sprintf("%d %d:1 %d:2 %d:1\n", i%2, first+i%5, first+10+i%7, first+20+i%11)
	}
	inFolder(t, map[string]string{"rows.svm": rows, "new.svm": "0 5002:1 7:0 9999:1\n", "dense.csv": "a,b\n1,2\n"})
	stdout, _ := exits(t, 0, "embed rows.svm --as table -k 4 -o m.model")
	wantWords(t, stdout, "60 sparse rows")
	stdout, _ = exits(t, 0, "probe m.model rows.svm -o m.model")
	wantWords(t, stdout, "accuracy        100.0%", "feature 50")
	exits(t, 0, "apply m.model new.svm -o new.csv")
	wantWords(t, contentOf(t, "new.csv"), "\n0,1,", ",1,0.")
	exits(t, 0, "suggest m.model -n 60 --data rows.svm -o ask.csv")
	wantWords(t, contentOf(t, "ask.csv"), `59,,"feature 5005, feature 5014, feature 5025"`)
	exits(t, 0, "embed rows.svm --as table --from m.model -o fresh.model")
	_, stderr := exits(t, 2, "apply m.model dense.csv -o none.csv")
	wantWords(t, stderr, "made from sparse rows")
	stdout, _ = exits(t, 0, "embed rows.svm --as table --neighbors 10 -k 4 -o dense.model")
	wantWords(t, stdout, "paired with its 10 nearest")
}

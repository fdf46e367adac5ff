package cli_test

import "testing"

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

package cli_test

import (
	"cmp"
	"os"
	"testing"

	"github.com/eigenpair/eigenpair"
)

func TestNoise(t *testing.T) {
	inFolder(t, map[string]string{
		"rows.csv": "id,size\na,1\nb,2\nc,2.5\nx,8\ny,9\nz,9.5\n", "new.csv": "id,size\nsmall,1.5\n",
		"images.idx": "\x00\x00\x08\x03\x00\x00\x00\x03\x00\x00\x00\x01\x00\x00\x00\x02\x00\x10\x20\x10\xf0\xff",
	})
	stdout, _ := exits(t, 0, "embed rows.csv --as table --noise 1 --views 20 -k 2 -o m")
	wantWords(t, stdout, "6 rows, each with 20 noisy views", "dropped", "density ratio")
	stdout, _ = exits(t, 0, "info m")
	wantWords(t, stdout, "--as table --noise 1 --views 20")
	stdout, _ = exits(t, 0, "certify m all.csv --report c.html")
	wantWords(t, stdout, "Proved", "alpha", "a second draw")
	wantWords(t, contentOf(t, "c.html"), "A second draw", "Density ratio")
	exits(t, 0, "audit m triangles.tsv")
	exits(t, 0, "probe m all.csv -o m")
	exits(t, 0, "apply m new.csv -o placed.csv")
	wantWords(t, contentOf(t, "placed.csv"), "small,1,", "left")

	stdout, _ = exits(t, 0, "sweep rows.csv all.csv --as table --noise 0.1,2 --report s.html")
	wantWords(t, stdout, "Too little noise", "--noise 2 --teleport 0")
	wantWords(t, contentOf(t, "s.html"), "The trade in noise", "--noise 2")

	info := reply[eigenpair.Info](t, "embed images.idx --as table --noise 0.3 -o i")
	if info.Kind != eigenpair.KindImages || info.Groups != 3 || info.Items != 24 {
		t.Errorf("got %+v", info)
	}
	exits(t, 0, "apply i images.idx -o i.csv")
	exits(t, 0, "export i -o stored.csv")
	if contentOf(t, "i.csv") != contentOf(t, "stored.csv") {
		t.Error("stored images do not get their vectors")
	}
	if err := cmp.Or(os.Mkdir("photos", 0o777), os.WriteFile("photos/a.PNG", nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	for line, words := range map[string]string{
		"embed photos --as table -o m":             "--noise SIGMA, or an encoder from train",
		"embed rows.csv --noise 1 -o m":            "add --as table",
		"embed rows.csv --as table --noise 0 -o m": "above 0",
		"sweep rows.csv --as table --noise loud":   "or auto",
	} {
		_, stderr := exits(t, 2, line)
		wantWords(t, stderr, words)
	}
}

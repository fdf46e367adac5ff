package cli_test

import (
	"testing"

	"github.com/eigenpair/eigenpair"
)

func inShop(t *testing.T) {
	inFolder(t, map[string]string{
		"orders.csv": "customer,sku,date\nann,F,2024-01-02\nann,E,2024-01-03\nbob,F,2024-01-02\nbob,E,2024-01-04\n" +
			"bob,S,2024-01-05\ndi,G,2024-01-02\ndi,T,2024-01-02\ned,G,2024-01-06\n",
		"products.csv": "sku,title\nF,Flour\nE,Eggs\nS,Sugar\nG,Gin\nT,Tonic\n",
		"next.csv":     "customer,sku,date\nann,S,2024-02-01\nzed,S,2024-02-01\n",
		"sold-out.txt": "S\n",
	})
	exits(t, 0, "embed orders.csv --as groups --time date -o m")
}

func TestFromOrdersToLists(t *testing.T) {
	inShop(t)
	stdout, _ := exits(t, 0, "recommend m ann -n 1 --data products.csv --save m")
	wantWords(t, stdout, "S  Sugar  because of", "Flour", "Eggs")
	if info := reply[eigenpair.Info](t, "info m"); info.Recommender == nil || !info.Timed {
		t.Errorf("got %+v", info)
	}
	stdout, _ = exits(t, 0, "similar m G -n 1 --data products.csv")
	wantWords(t, stdout, "G  Gin", "T  Tonic")
	stdout, _ = exits(t, 0, "recommend m --items ghost")
	wantWords(t, stdout, "most popular")
	got := reply[eigenpair.Recommendations](t, "recommend m ann --except sold-out.txt").Lists[0].Items
	if len(got) != 2 || got[0].ID == "S" || got[1].ID == "S" {
		t.Errorf("got %v", got)
	}
	if got := reply[eigenpair.RecommendationTest](t, "recommend m --test next.csv -n 1"); got.Recall != 1 {
		t.Errorf("got %+v", got)
	}

	exits(t, 0, "recommend m --all -n 1 -o out.csv --data products.csv")
	wantWords(t, contentOf(t, "out.csv"), "id,rank,item,score,caption\nann,1,S,0.", "\ned,1,T,0.", ",Tonic\n")
	for range 2 { // a table of results may be replaced
		exits(t, 0, "recommend m --pairs next.csv -o out.csv")
	}
	wantWords(t, contentOf(t, "out.csv"), "first,second,score\nann,S,0.", "\nzed,S,NaN\n")
}

func TestRecommendRefusesFlagsWithoutEffect(t *testing.T) {
	inShop(t)
	exits(t, 0, "embed triangles.tsv -o pairs")
	write(t, "rows.csv", "x,y\n1,2\n2,3\n4,1\n")
	exits(t, 0, "embed rows.csv --as table --neighbors 1 -o table")
	for line, words := range map[string]string{
		"recommend m":                                   "give one of",
		"recommend m ann --items F":                     "give one of",
		"recommend m --all":                             "need -o",
		"recommend m --test next.csv -o x.csv":          "-o is for",
		"recommend m --pairs next.csv -o x.csv -n 3":    "are for lists",
		"recommend m ann --columns 1":                   "leave out the flags",
		"recommend m F":                                 "--items",
		"recommend m --all -o orders.csv":               "orders.csv",
		"recommend pairs a --save pairs":                "nothing to tune",
		"recommend table 1":                             "similar lists",
		"embed orders.csv --time date -o x":             "--as groups",
		"embed orders.csv --as groups --time when -o x": `--time`,
	} {
		_, stderr := exits(t, 2, line)
		wantWords(t, stderr, words)
	}
}

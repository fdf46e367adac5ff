package cli_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// fillIn answers a table from suggest about the rows of shopFile: even ones are cheap, and odd ones dear.
func fillIn(t *testing.T, name string) {
	t.Helper()
	content := regexp.MustCompile(`(?m)^(r\d*[02468]),`).ReplaceAllString(contentOf(t, name), "${1},cheap")
	write(t, name, regexp.MustCompile(`(?m)^(r\d*[13579]),`).ReplaceAllString(content, "${1},dear"))
}

// shopFile has columns whose names mean something in a file of labels.
func shopFile() string {
	rows := "id,price,confidence,checked\n"
	for i := range 400 {
		rows += fmt.Sprintf("r%d,%.2f,%.2f,%d\n", i, float64(i%2*9+i%7)+0.5, float64(i%2*9+i%11)+0.25, i%2*6+i%5)
	}
	return rows
}

func TestFromNoLabelsToAcceptedOnes(t *testing.T) {
	inFolder(t, map[string]string{
		"shop.csv": shopFile(),
		"new.csv":  "id,price,confidence,checked\nusual,2.5,3.25,1\nbroken,25000,3.25,1\n",
		"mine.csv": "id,label,remark\nr1,,ask again\n",
	})
	exits(t, 0, "embed shop.csv --as table -k 6 -o m")
	exits(t, 0, "suggest m -o labels.csv")
	exits(t, 0, "suggest m --data shop.csv -o labels.csv") // nobody has started on it
	wantWords(t, contentOf(t, "labels.csv"), "id,label,price,original confidence,original checked\nr")
	fillIn(t, "labels.csv")
	exits(t, 0, "suggest m labels.csv --random -n 100 -o check.csv")
	blank := contentOf(t, "check.csv")
	fillIn(t, "check.csv")
	write(t, "most.csv", strings.Replace(contentOf(t, "check.csv"), "cheap", "", 1))
	write(t, "none.csv", blank)
	wantRefused(t, map[string]string{
		"suggest m -o labels.csv":                              "holds answers",
		"suggest m -o mine.csv":                                `the column "remark"`,
		"suggest m -o shop.csv":                                "is not an empty table from suggest",
		"suggest m -n 0 -o x.csv":                              "-n",
		"probe m labels.csv --test most.csv --max-error 0.1":   "no answer for 1",
		"probe m labels.csv --test none.csv --max-error 0.1":   "every label is empty",
		"probe m labels.csv --test labels.csv --max-error 0.1": "suggest --random",
		"probe m labels.csv --test check.csv --max-error 0":    "above 0",
	})

	for range 2 { // its outputs may replace themselves
		stdout, _ := exits(t, 0, "probe m labels.csv --test check.csv --max-error 0.1 --predictions out.csv "+
			"--suspects wrong.csv -o m")
		wantWords(t, stdout, " of 380 predictions", "with 95% confidence, at most 10% of them are wrong.")
		stdout, _ = exits(t, 0, "apply m new.csv -o new.out.csv")
		wantWords(t, stdout, "Accept 1 of them", "proved for other things")
	}
	wantWords(t, contentOf(t, "out.csv"), "id,label,confidence,accepted\nr0,cheap,", ",true\n")
	wantWords(t, contentOf(t, "wrong.csv"), "id,label,suggested,score\n")
	stdout, _ := exits(t, 0, "apply m new.csv -o -")
	wantWords(t, stdout, ",label,confidence,accepted\nusual,", ",true\nbroken,", ",0.5,false\n")
	applied := reply[struct{ Unfamiliar []string }](t, "apply m new.csv -o new.parquet")
	if fmt.Sprint(applied.Unfamiliar) != "[broken]" {
		t.Errorf("got the unfamiliar ids %q", applied.Unfamiliar)
	}
	stdout, _ = exits(t, 0, "probe m labels.csv --test check.csv --min-recall 0.8 --positive dear --predictions -")
	wantWords(t, stdout, "id,label,confidence,score,labelled,accepted\n")
}

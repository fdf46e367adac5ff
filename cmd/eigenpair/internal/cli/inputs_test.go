package cli_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
)

// awkwardFiles are of kinds that other tools misread.
var awkwardFiles = map[string]string{
	"text-ids.csv": "source,target\n007,7\n7,NA\nNA,null\nnull,C#\nC#,New York\nNew York,9007199254740992\n" +
		"9007199254740992,9007199254740993\n9007199254740993,007\n",
	"repeats.txt":  "# one side comes in two parts\na  b 1\nb  a 2\nb  c 3\nc  a 3\nc  d 0\n",
	"negative.csv": "from,to,weight\na,b,1\nb,c,-1\nc,a,1\n",
	"spreadsheet.csv": "\ufeffSales, May;;\r\n;;\r\nWeight;Target;Source\r\n1,5;Caf\u00e9 noir;Lait\r\n" +
		"1,5;Lait;\"Sel; fin\"\r\n1,5;\"Sel; fin\";Cafe\u0301 noir\r\n;;\r\n",
	"ratings.tsv":  "1\t1\t5\t900000001\n1\t2\t3\t900000002\n2\t2\t4\t900000003\n2\t3\t1\t900000004\n",
	"markup.csv":   "source,target\n<b>bold</b>,=1+1\n=1+1,-5\n-5,\"say \"\"hi\"\", twice\"\n",
	"legacy.csv":   "source,target\nJos\xe9,Ana\nAna,Jos\xe8\n",
	"controls.csv": "source,target\na,\x1b[2Jb\n\x1b[2Jb,c\a\u202e\n",
}

func columnOf(t *testing.T, name string, column int) (cells []string) {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(contentOf(t, name))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		cells = append(cells, row[column])
	}
	return cells
}

func wantColumn(t *testing.T, name string, column int, want ...string) {
	t.Helper()
	if got := columnOf(t, name, column); !slices.Equal(got, want) {
		t.Errorf("column %d of %s is %q, want %q", column, name, got, want)
	}
}

func TestAwkwardFilesGiveTheRightGraph(t *testing.T) {
	inFolder(t, awkwardFiles)
	triangle := []float64{1, -0.5, -0.5}
	for arguments, want := range map[string]eigenpair.Info{
		"repeats.txt":     {Items: 3, Components: 1, Eigenvalues: triangle},
		"spreadsheet.csv": {Items: 3, Components: 1, Eigenvalues: triangle},
		"triangles.tsv": {Items: 6, Components: 2,
			Eigenvalues: []float64{1, 1, -0.5, -0.5, -0.5, -0.5}},
		"legacy.csv --encoding windows-1252": {Items: 3, Components: 1, Eigenvalues: []float64{1, 0, -1}},
		"ratings.tsv --as groups --columns 1,2": {Items: 3, Groups: 2, Components: 1,
			Eigenvalues: []float64{1, 0.5, 0}},
	} {
		got := reply[eigenpair.Info](t, "embed --teleport 0 -o model "+arguments)
		if got.Items != want.Items || got.Groups != want.Groups || got.Components != want.Components ||
			!floats.EqualApprox(got.Eigenvalues, want.Eigenvalues, 1e-5) {
			t.Errorf("%s: got %+v", arguments, got)
		}
	}
	_, notes := exits(t, 0, "embed repeats.txt -o model")
	wantWords(t, notes, `"d"`)
}

func TestBadFilesAreRefusedWithTheirCause(t *testing.T) {
	inFolder(t, awkwardFiles)
	before := listing()
	for name, words := range map[string][]string{
		"negative.csv": {"line 3", `"-1"`}, "ratings.tsv": {"--columns", "--as groups"},
		"legacy.csv": {"line 2", "--encoding"},
	} {
		_, message := exits(t, 2, "embed -o model "+name)
		wantWords(t, message, words...)
	}
	if after := listing(); after != before {
		t.Errorf("files were left behind: %s", after)
	}
}

func TestIDsSurviveExport(t *testing.T) {
	inFolder(t, awkwardFiles)
	exits(t, 0, "embed text-ids.csv -o model")
	exits(t, 0, "export model -o out.csv")
	wantColumn(t, "out.csv", 0, "007", "7", "NA", "null", "C#", "New York", "9007199254740992", "9007199254740993")

	exits(t, 0, "embed markup.csv -o model")
	model, err := eigenpair.Load("model")
	if err != nil {
		t.Fatal(err)
	}
	want, err := model.Export(eigenpair.ExportOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"out.csv", "out.tsv", "out.npy", "out.parquet"} {
		exits(t, 0, "export model -o "+name)
		got, err := dataset.ReadVectors(t.Context(), name, dataset.Options{})
		if err != nil || !slices.Equal(got.IDs, want.IDs) || !slices.Equal(got.Values, want.Values) {
			t.Errorf("%s: read back %v, %v", name, got, err)
		}
	}
	wantColumn(t, "out.csv", 0, "<b>bold</b>", "'=1+1", "-5", `say "hi", twice`)
}

func TestControlCharactersAreSpelledOut(t *testing.T) {
	inFolder(t, awkwardFiles)
	_, notes := exits(t, 0, "embed controls.csv -o model")
	neighbors, _ := exits(t, 0, "similar model a")
	_, message := exits(t, 2, "info \x1b[2J")
	wantWords(t, neighbors, `\x1b[2Jb`, `c\a\u202e`)
	if all := notes + neighbors + message; strings.ContainsAny(all, "\x1b\a\u202e") {
		t.Errorf("a terminal would obey %q", all)
	}
}

func TestTwoTrianglesFromPairsToNewLabels(t *testing.T) {
	inFolder(t, map[string]string{"new.csv": "source,target\nd,a\nw,z\nlost,stray\n"})
	exits(t, 0, "embed triangles.tsv --teleport 0 -o model")
	_, notes := exits(t, 0, "probe model few.csv --predictions labels.csv -o model")
	wantWords(t, notes, `"ghost"`)
	wantColumn(t, "labels.csv", 1, "left", "left", "left", "right", "right", "right")

	_, notes = exits(t, 0, "apply model new.csv -o placed.csv")
	wantWords(t, notes, `"lost", "stray"`)
	wantWords(t, contentOf(t, "placed.csv"), "id,f1,f2,f3,f4,f5,f6,label,confidence\n")
	wantColumn(t, "placed.csv", 0, "d", "w")
	wantColumn(t, "placed.csv", 7, "left", "right")
}

func TestApplyReadsTheModelsKindOfInput(t *testing.T) {
	for kind, c := range map[string]struct{ data, labels, fresh, flags string }{
		"text": {"Win cash now\nwin a cash prize\nLunch at noon?\nnoon lunch\n", "1,yes\n3,no\n",
			"LUNCH, then\nbig prize\n", ""},
		"baskets": {"beer,nuts\nbeer,chips\nmilk,eggs\neggs,flour\n", "1,yes\n3,no\n", "milk,jam\nnuts,chips\n",
			" --on groups"},
		"groups": {"user,item\nu,beer\nu,nuts\nv,milk\nv,eggs\n", "beer,yes\nmilk,no\n", "user,item\nv,jam\nu,chips\n",
			""},
		"table": {"x,y\n0,0\n0,1\n9,9\n9,8\n", "0,yes\n2,no\n", "y,x\n8.5,9\n0.5,0\n", ""},
	} {
		t.Run(kind, func(t *testing.T) {
			inFolder(t, map[string]string{"data": c.data, "labels": "id,label\n" + c.labels, "fresh": c.fresh})
			exits(t, 0, "embed data -k 2 -o model --as "+strings.Replace(kind, "table", "table --neighbors 1", 1))
			exits(t, 0, "probe model labels -o model")
			exits(t, 0, "apply model fresh -o placed.csv"+c.flags)
			wantColumn(t, "placed.csv", 3, "no", "yes")
		})
	}
}

func TestReadingFlagsAreForTheLabelsWhereNoDataIsRead(t *testing.T) {
	inFolder(t, map[string]string{
		"teams.csv": "label,team,who\nno,left,a\nyes,left,b\nno,right,x\nyes,right,y\nno,todo,z\n",
	})
	exits(t, 0, "embed triangles.tsv --teleport 0 -o model")
	for i, flags := range []string{
		"--columns who,team --unlabelled todo", "--id who --ignore label --where team!=todo --header",
	} {
		output := fmt.Sprint(i, ".csv")
		exits(t, 0, "probe model teams.csv --predictions "+output+" "+flags)
		wantColumn(t, output, 1, "left", "left", "left", "right", "right", "right")
		_, notes := exits(t, 0, "certify model teams.csv "+flags)
		wantWords(t, notes, `labels in column "team", ids in column "who"`)
	}
	for _, line := range []string{
		"certify model --columns 1", "certify model --all-classes", "certify model --ask 5 -o q.csv --header",
		"probe model all.csv --layout matrix", "sweep triangles.tsv --unlabelled x", "audit --views model model --id 1",
	} {
		exits(t, 2, line)
	}
}

func TestOurPredictionsAreNoLabels(t *testing.T) {
	inFolder(t, map[string]string{"new.csv": "source,target\nd,a\nw,z\n"})
	exits(t, 0, "embed triangles.tsv -o model")
	exits(t, 0, "probe model all.csv --predictions guesses.csv -o model")
	exits(t, 0, "probe model all.csv --positive left --predictions queue.csv")
	exits(t, 0, "apply model new.csv -o new.parquet")
	exits(t, 0, "apply model new.csv -o placed.npy")
	for _, name := range []string{"guesses.csv", "queue.csv", "new.parquet", "placed.ids.csv"} {
		_, message := exits(t, 2, "certify model "+name)
		wantWords(t, message, "predictions", `"checked"`)
	}
}

func TestBlankLinesMayEndLabelsThatGoByPosition(t *testing.T) {
	inFolder(t, map[string]string{
		"x.txt": "win cash\ncash prize\nlunch at noon\nnoon tea\n", "y.txt": "yes\n\n\nno\n\n\n",
		"long.txt": "yes\n\n\n\nno\n",
	})
	exits(t, 0, "embed x.txt --as text -k 2 -o model")
	exits(t, 0, "probe model y.txt --predictions all.out.csv")
	wantColumn(t, "all.out.csv", 1, "yes", "yes", "no", "no")
	exits(t, 2, "probe model long.txt")
}

func TestABasketGetsOneVectorWhateverStandsBesideIt(t *testing.T) {
	inFolder(t, map[string]string{
		"shop.txt":  "green tea,rice\nrice,soy sauce\ntea,milk\nmilk,sugar\nsugar,rice\n",
		"alone.txt": "green tea\n", "beside.txt": "green tea\nmilk,sugar\n",
	})
	exits(t, 0, "embed shop.txt --as baskets -k 3 -o model")
	exits(t, 0, "apply model alone.txt --on groups -o alone.csv")
	alone := contentOf(t, "alone.csv")
	exits(t, 0, "apply model beside.txt --on groups -o beside.csv")
	beside := contentOf(t, "beside.csv")
	if !strings.HasPrefix(beside, alone) || strings.Count(alone, "\n") != 2 {
		t.Errorf("alone:\n%sbeside another:\n%s", alone, beside)
	}
}

func TestAnOffsetChangesNoResult(t *testing.T) {
	table := func(offset, rows int) string {
		text := "reading,load\n"
		for i := range rows {
			text += fmt.Sprintf("%d.25,%d\n", offset+i*i%37, i%5)
		}
		return text
	}
	for _, command := range []string{
		"embed --as table -k 4", "embed --as table -k 4 --noise 1", "train --max-steps 2 --batch 16",
	} {
		var results []string
		for _, offset := range []int{1_700_000_000, 1_700_000_000_000} {
			inFolder(t, map[string]string{"own.csv": table(offset, 40), "new.csv": table(offset+3, 2)})
			exits(t, 0, command+" own.csv -o model")
			exits(t, 0, "export model -o stored.csv")
			stored := contentOf(t, "stored.csv")
			exits(t, 0, "apply model new.csv -o placed.csv")
			placed := contentOf(t, "placed.csv")
			rows := strings.Split(placed, "\n")
			if rows[1][1:] == rows[2][1:] {
				t.Errorf("%s: two rows got one vector", command)
			}
			results = append(results, stored+placed)
		}
		if results[0] != results[1] {
			t.Errorf("%s: the vectors depend on the offset", command)
		}
	}
}

func TestAPartOfTheModelsFolderServesAsLabels(t *testing.T) {
	inFolder(t, nil)
	for name, content := range map[string]string{
		"train/ham/1.txt": "lunch at noon", "train/spam/1.txt": "win cash at once",
		"val/ham/1.txt": "noon lunch", "val/spam/1.txt": "win a cash prize",
	} {
		if err := os.MkdirAll(filepath.Dir("notes/"+name), 0o750); err != nil {
			t.Fatal(err)
		}
		write(t, "notes/"+name, content)
	}
	exits(t, 0, "embed notes --as text -k 2 -o model")
	exits(t, 0, "certify model notes/train --ask 5 -o questions.csv")
	got := reply[eigenpair.ProbeResult](t, "probe model notes/train --test notes/val")
	if got.TrainSize != 2 || got.TestSize != 2 || got.Accuracy != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestNoConfidenceWhereNoLabelReaches(t *testing.T) {
	var pairs string
	for i := range 6 {
		for j := range i {
			pairs += fmt.Sprintf("a%[1]d,a%[2]d\nb%[1]d,b%[2]d\nz%[1]d,z%[2]d\n", i, j)
		}
	}
	inFolder(t, map[string]string{
		"pairs.csv": pairs + "a0,b0\n", "y.csv": "a1,red\na2,red\na3,red\nb1,blue\nb2,blue\n",
	})
	for _, flags := range []string{"-k 2", "-k 8", "-k 4 --as groups"} {
		exits(t, 0, "embed pairs.csv -o model "+flags)
		_, notes := exits(t, 0, "probe model y.csv --on items --predictions guesses.csv")
		wantWords(t, notes, "no path joins", `"z0"`)
		confidences := columnOf(t, "guesses.csv", 2)
		for i, id := range columnOf(t, "guesses.csv", 0) {
			confidence, err := strconv.ParseFloat(confidences[i], 64)
			isGuess := confidence <= 0.6
			if err != nil || id[0] == 'z' && !isGuess || id == "a4" && flags == "-k 8" && isGuess {
				t.Errorf("%s: %s has the confidence %s", flags, id, confidences[i])
			}
		}
	}
}

func TestScoresThatTieForLackOfColumnsGetANote(t *testing.T) {
	inFolder(t, map[string]string{"chain.csv": "0,1\n1,2\n2,3\n3,4\n4,5\n5,6\n"})
	const noisy = " --as table --noise 1" // which leaves no graph to compare rows by
	for k, want := range map[string]bool{"2" + noisy: true, "4" + noisy: false, "2": false} {
		exits(t, 0, "embed chain.csv -o model -k "+k)
		if _, notes := exits(t, 0, "similar model 2"); strings.Contains(notes, "larger -k") != want {
			t.Errorf("k = %s: the notes are %q", k, notes)
		}
	}
}

func TestRoundingNeverPutsTheBoundBelowTheError(t *testing.T) {
	inFolder(t, map[string]string{
		"pairs.csv": "a,b,1e18\nb,c,1e18\nc,a,1e18\nc,d,1\nd,e,1\ne,f,1\n", "y.csv": "a,x\nb,x\nc,x\nd,y\ne,x\nf,y\n",
	})
	exits(t, 0, "embed pairs.csv -k 2 --teleport 0 -o model")
	got := reply[eigenpair.Certificate](t, "certify model y.csv")
	if !(0 < got.Error && got.Error <= got.Bound) {
		t.Errorf("the error is %g, and the bound %g", got.Error, got.Bound)
	}
}

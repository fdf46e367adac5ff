package cli_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
)

// everyOutput writes a file of each format, in an order that works.
var everyOutput = []string{
	"embed triangles.tsv -k 3 -o m",
	"embed triangles.tsv -k 3 --align m -o aligned",
	"probe m all.csv --predictions predictions.csv -o probed",
	"probe m all.csv --positive left --predictions queue.tsv",
	"apply probed new.csv -o new.npy",
	"apply probed new.csv -o placed.csv",
	"export m -o v.csv",
	"export m -o v.tsv",
	"export m -o v.npy",
	"export m -o v.vec",
	"export m -o v.parquet",
	"similar m --all -o related.csv",
	"cluster m -n 2 -o parts.csv",
	"certify m --ask 5 -o questions.csv",
	"certify m all.csv --report report.html",
	"sweep triangles.tsv all.csv --report sweep.html",
	"train rows.csv -k 2 --epochs 4 --max-steps 2 -o encoder",
	"export encoder -o encoder.onnx",
	"train photos --preview views.png",
}

func inFolderOfInputs(t *testing.T) {
	inFolder(t, map[string]string{"new.csv": "source,target\nd,a\n", "rows.csv": rowsCSV})
	writePhotos(t)
}

func succeed(t *testing.T, lines ...string) {
	t.Helper()
	for _, line := range lines {
		exits(t, 0, line)
	}
}

// wantRefused checks that each command line exits with 2, says why, and changes no file.
func wantRefused(t *testing.T, reasons map[string]string) {
	t.Helper()
	before := contents(t)
	for line, reason := range reasons {
		_, message := exits(t, 2, line)
		wantWords(t, message, reason)
		if !maps.Equal(contents(t), before) {
			t.Fatalf("%s changed some file", line)
		}
	}
}

func TestEveryCommandReplacesItsOwnOutput(t *testing.T) {
	inFolderOfInputs(t)
	succeed(t, everyOutput...)
	succeed(t, everyOutput...)
	write(t, "empty", "")
	write(t, "cut-short", contentOf(t, "m")[:40])
	succeed(t,
		"probe m all.csv -o m", "embed triangles.tsv --align m -o m", "embed triangles.tsv -o empty",
		"embed triangles.tsv -o cut-short", "cluster m -n 2 -o related.csv", "export m -o new.npy",
		"cluster m -n 2 -o photos/parts.csv", "train photos --epochs 0 -o photos/m",
		"train photos --epochs 0 -o photos/m",
		"probe m all.csv --predictions "+os.DevNull+" -o "+os.DevNull+" --json")
}

func TestAnOutputNeverReplacesAFileOfAnotherSort(t *testing.T) {
	inFolderOfInputs(t)
	succeed(t, everyOutput...)
	for _, name := range []string{"mine.html", "mine.npy", "mine.vec", "mine.parquet", "mine.onnx", "other.ids.csv"} {
		write(t, name, "a person's own file\n")
	}
	write(t, "features.npy", contentOf(t, "v.npy"))
	write(t, "photo.png", contentOf(t, "photos/red/0.png"))
	write(t, "foreign.safetensors", "\x18\x00\x00\x00\x00\x00\x00\x00"+`{"__metadata__":{}}     `)
	wantRefused(t, map[string]string{
		"cluster m -n 2 -o probed":                   "not a table",
		"cluster m -n 2 -o all.csv":                  "not a table",
		"similar m --all -o triangles.tsv":           "not a table",
		"export m -o all.csv":                        "not a table",
		"export m -o other.npy":                      "other.ids.csv is not a table",
		"probe m few.csv --predictions all.csv":      "not a table",
		"certify m --ask 3 -o all.csv":               "not a table",
		"probe m all.csv -o predictions.csv":         "not a model",
		"embed triangles.tsv -o all.csv":             "not a model",
		"embed triangles.tsv -o encoder.checkpoint":  "not a model",
		"embed triangles.tsv -o foreign.safetensors": "not a model",
		"train rows.csv -o report.html":              "not a model",
		"certify m --report probed":                  "not an eigenpair report",
		"sweep triangles.tsv --report mine.html":     "not an eigenpair report",
		"export m -o mine.npy":                       "not an array",
		"export m -o features.npy":                   "not an array",
		"export m -o mine.vec":                       "not word2vec",
		"export m -o mine.parquet":                   "not Parquet",
		"export encoder -o mine.onnx":                "not an encoder",
		"train photos --preview photo.png":           "not an earlier preview",
	})
}

func TestAnOutputNeverReplacesAnInputOrAnotherOutput(t *testing.T) {
	inFolderOfInputs(t)
	succeed(t, everyOutput...)
	must(t, os.Mkdir("vectors", 0o700))
	succeed(t, "export m -o vectors/a.parquet", "train photos --preview photos/views.png")
	here, err := os.Getwd()
	must(t, err)
	wantRefused(t, map[string]string{
		"apply m new.ids.csv -o new.npy":                "new.ids.csv is an input",
		"apply m new.npy -o new.ids.csv":                "is an input",
		"apply m new.npy.zst -o new.ids.csv":            "is an input",
		"apply m v.csv -o ./v.csv":                      "is an input",
		"apply m vectors -o vectors/a.parquet":          "is an input",
		"embed vectors --as table -o vectors/a.parquet": "would lose it",
		"train photos --preview photos/red/0.png":       "is an input",
		"train photos --preview photos/views.png":       "is an input",
		"probe m probed -o probed":                      "is an input",
		"train encoder.checkpoint -o encoder":           "is an input",

		"probe m all.csv --predictions x.csv -o " + filepath.Join(here, "x.csv"): "the same file",
		"probe m all.csv --predictions x.csv -o photos/../x.csv":                 "the same file",
		"train photos --preview x.png -o x.png":                                  "the same file",
	})
}

func TestAPersonsWorkOnOurTablesIsKept(t *testing.T) {
	inFolder(t, nil)
	succeed(t, "embed triangles.tsv -o m", "certify m --ask 5 -o q.csv", "probe m all.csv --predictions p.csv")
	questions := contentOf(t, "q.csv")
	predictions := contentOf(t, "p.csv")
	answered := strings.TrimSuffix(questions, "\n") + "same\n"
	write(t, "answered.csv", answered)
	write(t, "resaved.csv", "\ufeff"+strings.NewReplacer(",", ";", "\n", "\r\n").Replace(answered))
	write(t, "checked.csv", strings.Replace(strings.ReplaceAll(predictions, "\n", ",yes\n"), "yes", "checked", 1))
	write(t, "added.csv", predictions+"d,left,\n")
	write(t, "remarked.csv", strings.TrimSuffix(predictions, "\n")+",wrong\n")
	write(t, "named.csv", "id,cluster,conductance\na,bakers,0.1\n")
	wantRefused(t, map[string]string{
		"certify m --ask 9 -o answered.csv":          "holds answers",
		"cluster m -n 2 -o answered.csv":             "holds answers",
		"certify m --ask 9 -o resaved.csv":           "would lose it",
		"probe m all.csv --predictions checked.csv":  "would lose it",
		"probe m all.csv --predictions added.csv":    "edited in row 8",
		"probe m all.csv --predictions remarked.csv": "edited in row 7",
		"cluster m -n 2 -o named.csv":                "edited in row 2",
	})
}

func TestLabelsThatWereCorrectedInPlaceAreKept(t *testing.T) {
	inFolder(t, nil)
	const predict = "probe m all.csv --predictions p.csv"
	succeed(t, "embed triangles.tsv -o m", predict, predict)
	if strings.Contains(listing(), "old") {
		t.Errorf("predictions that nobody touched were kept: %s", listing())
	}
	predictions := contentOf(t, "p.csv")
	for _, name := range []string{"p.old.csv", "p.old2.csv"} {
		corrected := strings.Replace(predictions, "left", name, 1)
		write(t, "p.csv", corrected)
		_, notes := exits(t, 0, predict)
		wantWords(t, notes, "kept as "+name)
		if contentOf(t, name) != corrected || contentOf(t, "p.csv") != predictions {
			t.Errorf("%s should hold the corrections, and p.csv the predictions", name)
		}
	}
}

func TestQuestionsThatCameAnsweredMayBeDrawnAgain(t *testing.T) {
	inFolder(t, nil)
	succeed(t, "embed triangles.tsv --teleport 0.1 -o m", "certify m --ask 500 -o q.csv")
	wantWords(t, contentOf(t, "q.csv"), ",same")
	succeed(t, "certify m --ask 600 -o q.csv")
}

func TestAReadOnlyFileIsKept(t *testing.T) {
	inFolder(t, nil)
	succeed(t, "embed triangles.tsv -o m", "export m -o v.npy")
	must(t, os.Chmod("m", 0o400))
	must(t, os.Chmod("v.ids.csv", 0o444))
	wantRefused(t, map[string]string{
		"embed triangles.tsv -o m": "read-only",
		"probe m all.csv -o m":     "read-only",
		"export m -o v.npy":        "v.ids.csv: the file is read-only",
	})
}

func TestADroppedClassifierGetsANote(t *testing.T) {
	inFolder(t, map[string]string{"rows.csv": rowsCSV})
	exits(t, 0, "embed triangles.tsv -o plain")
	for _, line := range []string{"embed triangles.tsv", "embed triangles.tsv --align m", "train rows.csv --epochs 0"} {
		write(t, "m", contentOf(t, "plain"))
		_, notes := exits(t, 0, line+" -o m")
		if strings.Contains(notes, "classifier") {
			t.Errorf("%s over a model without a classifier has the notes %s", line, notes)
		}
		exits(t, 0, "probe plain all.csv -o m")
		_, notes = exits(t, 0, line+" -o m")
		wantWords(t, notes, "classifier", "dropped")
	}
}

func TestAShortRunDoesNotReplaceLongerTraining(t *testing.T) {
	inFolder(t, map[string]string{"rows.csv": rowsCSV})
	const line = "train rows.csv -k 2 --epochs 8 -o "
	succeed(t, line+"finished", line+"half --max-steps 4", line+"half --max-steps 4",
		line+"half --resume --max-steps 2")
	steps := reply[eigenpair.Info](t, "info half").Training.Steps
	if steps != 4 {
		t.Errorf("resuming went back from step 4 to %d", steps)
	}
	must(t, os.Remove("half.checkpoint"))
	wantRefused(t, map[string]string{
		line + "finished --resume --max-steps 2": "trained for 8 steps",
		line + "finished --max-steps 2":          "trained for 8 steps",
		line + "half --resume --max-steps 2":     "trained for 4 steps",
	})
	succeed(t, line+"finished --resume", line+"finished --resume --max-steps 8")
}

func TestWholeNumbersAreDecimal(t *testing.T) {
	inFolder(t, map[string]string{"path.csv": "a,b\nb,c\nc,d\nd,e\ne,f\nf,g\ng,h\nh,i\ni,j\nj,k\n"})
	info := reply[eigenpair.Info](t, "embed path.csv -k 010 --seed 08 --threads 09 -o m")
	if info.K != 10 || info.Seed != 8 {
		t.Errorf("got k = %d and the seed %d, want 10 and 8", info.K, info.Seed)
	}
	wantRefused(t, map[string]string{"embed path.csv -k 0x10 -o m": "whole number", "info m --seed=-1": "whole number"})
}

func TestJSONEscapesWhatATerminalWouldObey(t *testing.T) {
	const id = "b\x1b[2J\x7f\u009b2J\u202e"
	inFolder(t, map[string]string{"controls.csv": "source,target\na," + id + "\n"})
	exits(t, 0, "embed controls.csv -o m")
	stdout, _ := exits(t, 0, "similar m a --json")
	var decoded struct{ Similar []eigenpair.Neighbors }
	must(t, json.Unmarshal([]byte(stdout), &decoded))
	if strings.ContainsAny(stdout, "\x1b\x7f\u009b\u202e") || decoded.Similar[0].Neighbors[0].ID != id {
		t.Errorf("got %q", stdout)
	}
}

func TestAReportHasIDsOnlyWhenAskedFor(t *testing.T) {
	private := strings.NewReplacer("\t", "@x.org\t", "\n", "@x.org\n")
	inFolder(t, map[string]string{"labels.csv": "id,label\nghost@x.org,flu\n" +
		"a@x.org,flu\nb@x.org,flu\nc@x.org,flu\nx@x.org,gout\ny@x.org,gout\nz@x.org,gout\n"})
	write(t, "people.tsv", private.Replace(contentOf(t, "triangles.tsv")))
	exits(t, 0, "embed people.tsv -o m")
	for _, line := range []string{"certify m labels.csv", "sweep people.tsv labels.csv"} {
		line += " --report r.html"
		exits(t, 0, line)
		if strings.Contains(contentOf(t, "r.html"), "x.org") {
			t.Errorf("%s shows an id", line)
		}
		exits(t, 0, line+" --report-ids")
		wantWords(t, contentOf(t, "r.html"), "ghost@x.org")
	}
}

func TestMessagesNameFlagsWhereverTheyAppear(t *testing.T) {
	inFolder(t, map[string]string{"rows.csv": rowsCSV})
	option := regexp.MustCompile("`[A-Z][^`]*`")
	var all string
	for _, line := range []string{
		"embed rows.csv --as table -k 2 -o table", "info table", "embed triangles.tsv --teleport 0 -k 2 -o m", "info m",
		"certify m --report r.html", "audit m triangles.tsv all.csv", "train rows.csv --max-steps 1 -o t",
	} {
		for _, form := range []string{"", " --json"} {
			stdout, stderr := exits(t, 0, line+form)
			all += stdout + stderr
		}
	}
	all += contentOf(t, "r.html")
	wantWords(t, all, "without --resume")
	if option.MatchString(all) {
		t.Errorf("these options are spelled as in Go: %q", option.FindAllString(all, -1))
	}
}

package cli_test

import (
	"bytes"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/cli"
)

// everyCommand has a use of each command, in an order that works, with the keys that
// scripts depend on. A key that ends in ? must be null.
var everyCommand = []struct{ line, keys string }{
	{"embed triangles.tsv -k 4 -o model",
		"items components k eigenvalues max_residual loss seconds.read seconds.solve seconds.write recall? probe?"},
	{"embed triangles.tsv --align model -o aligned", "aligned_on"},
	{"probe model few.csv -o probed",
		"accuracy? interval baseline_accuracy? test_size classes average_precision? micro_f1?"},
	{"probe model all.csv --positive left --no-smoothing",
		"accuracy baseline_accuracy average_precision unsmoothed_accuracy?"},
	{"probe model all.csv --multi-label", "micro_f1"},
	{"info probed",
		"kind items pairs total_weight k teleport tolerance seed notes probe.on probe.classes probe.smoothed"},
	{"certify model all.csv", "leakage chance_leakage alpha? gap textbook_bound plain_bound bound error " +
		"unweighted_error baseline_error vacuous certified confidence rho? diagnosis walk_bound walk_steps"},
	{"embed paths.csv -k 4 --teleport 0 -o paths", "items"},
	{"certify paths all.csv", "rho.parts rho.lower rho.upper"},
	{"certify model --ask 5 -o questions.csv", "questions output"},
	{"apply probed new.csv -o placed.npy", "on placed unplaced labelled k output"},
	{"similar model a x -n 2", "similar"},
	{"similar model --all -o related.csv", "ids output recall"},
	{"cluster model -n 2 -o parts.csv", "clusters"},
	{"export model --unit -o vectors.vec", "rows k output"},
	{"audit vectors.vec triangles.tsv", "loss optimal_loss ritz_values effective_rank"},
	{"sweep triangles.tsv all.csv", "notes"},
	{"completion bash", "script"},
}

func TestEveryCommandAnswersInJSONAndInWords(t *testing.T) {
	inFolder(t, map[string]string{"new.csv": "d,a\n", "paths.csv": "a,b\nb,c\nc,d\nd,e\ne,v\nv,w\nw,x\nx,y\ny,z\n"})
	for _, command := range everyCommand {
		object := reply[any](t, command.line)
		for key := range strings.FieldsSeq(command.keys) {
			path, wantNull := strings.CutSuffix(key, "?")
			value, present := object, false
			for name := range strings.SplitSeq(path, ".") {
				fields, _ := value.(map[string]any)
				value, present = fields[name]
			}
			if !present || (value == nil) != wantNull {
				t.Errorf("%s: %s is %v (present: %t)", command.line, key, value, present)
			}
		}
		stdout, stderr := exits(t, 0, command.line+" --quiet --threads 3")
		if stdout == "" || stderr != "" || strings.Contains(stdout, "NaN") {
			t.Errorf("%s --quiet printed %q and %q", command.line, stdout, stderr)
		}
		name := strings.Fields(command.line)[0]
		help, _ := exits(t, 0, name+" --help")
		wantWords(t, help, "Example", "eigenpair "+name)
	}
}

func TestHelpAndVersion(t *testing.T) {
	for line, words := range map[string]string{
		"--help":     "Commands:",
		"help":       "Commands:",
		"help embed": "--teleport",
		"--version":  "eigenpair ",
	} {
		stdout, _ := exits(t, 0, line)
		wantWords(t, stdout, words)
	}
}

func TestBadUsageExitsWith2AndChangesNothing(t *testing.T) {
	inFolder(t, map[string]string{"empty": "", "train.csv": "mine", "lists.csv": "a,b,c,d\nb,c\nc,d\nd\na,c\n"})
	exits(t, 0, "embed triangles.tsv -o model")
	before := listing()
	for line, words := range map[string]string{
		"":                                                "name a command",
		"embd":                                            `did you mean "embed"`,
		"embed triangles.tsv":                             "--output",
		"embed absent -o out":                             "absent: cannot be read",
		"embed empty -o out":                              "no rows",
		"embed model -o out":                              "is a model",
		"embed triangles.tsv -o triangles.tsv":            "is an input",
		"embed triangles.tsv -o absent/out":               "cannot write",
		"embed triangles.tsv -o -":                        "needs a file name",
		"embed triangles.tsv -o out -k 0":                 "-k is 0",
		"embed triangles.tsv -o out --teleport NaN":       "teleport is NaN",
		"embed triangles.tsv -o out --tolerance NaN":      "--tolerance is NaN",
		"embed triangles.tsv -o out --threads=-1":         "--threads",
		"embed triangles.tsv -o out --as trees":           "--as",
		"embed triangles.tsv -o out --id 2":               "does not apply to pairs",
		"embed triangles.tsv -o out --header --no-header": "together",
		"embed triangles.tsv -o out --align few.csv":      "not a model file",
		"info .":                                         "not a model file",
		"probe model all.csv --test=":                    "argument is empty",
		"probe model all.csv --test few.csv":             "share 2 of their ids",
		"probe model all.csv --predictions out -o ./out": "the same file",
		"probe model all.csv --predictions out.parquet":  "would hold CSV",
		"probe model all.csv --predictions - --json":     "both want standard output",
		"probe model model":                              "is a model",
		"embed lists.csv -o out":                         "--as baskets",
		"similar model":                                  "give either",
		"similar model --all":                            "give either",
		"similar model ghost":                            `"ghost" is not among`,
		"export model -o out.xyz":                        "use .csv",
		"export model -o out.csv --on groups":            "has no groups",
		"apply model triangles.tsv -o out.csv":           "nothing is new",
		"demo -o .":                                      "train.csv is not as the demo wrote it",
	} {
		stdout, stderr := exits(t, 2, line)
		wantWords(t, stderr, words)
		if stdout != "" || listing() != before {
			t.Errorf("%s: printed %q and left the files %s", line, stdout, listing())
		}
	}
	code := cli.Main([]string{"probe", "model", "all.csv", "--test", ""}, &bytes.Buffer{}, &bytes.Buffer{})
	if code != 2 {
		t.Errorf("an empty --test gave the exit code %d", code)
	}
}

func TestAStalledSolverExitsWith1(t *testing.T) {
	inFolder(t, nil)
	_, message := exits(t, 1, "embed triangles.tsv -o model --tolerance 1e-15")
	wantWords(t, message, "residuals", "--tolerance")
}

func TestDashMeansTheStandardStreams(t *testing.T) {
	inFolder(t, nil)
	embed := process(t, "embed - -k 1 -o model")
	embed.Stdin = strings.NewReader("a,b\nb,c\n")
	if output, err := embed.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for line, want := range map[string]string{
		"export model -o -": "id,f1\na,1\nb,1\nc,1\n", "similar model a -n 1 -o -": "id,rank,neighbor,score\na,1,b,0.8",
	} {
		if got, err := process(t, line).Output(); err != nil || !strings.HasPrefix(string(got), want) {
			t.Errorf("%s: got %q and %v, want %q", line, got, err, want)
		}
	}
}

func TestCompletion(t *testing.T) {
	inFolder(t, nil)
	for typed, want := range map[string]string{
		"emb":            "embed",
		"embed --tel":    "--teleport",
		"embed --as bas": "baskets",
		"embed tri":      "triangles.tsv",
	} {
		t.Setenv("COMP_LINE", "eigenpair "+typed)
		got, _ := exits(t, 0, "")
		if got != want+"\n" {
			t.Errorf("%q completes to %q, want %q", typed, got, want)
		}
	}
}

func TestDemo(t *testing.T) {
	inFolder(t, nil)
	tour, _ := exits(t, 0, "demo -o tour --seed 5")
	t.Chdir("tour")
	if !regexp.MustCompile(`accuracy +9[5-9]\.\d%`).MatchString(tour) || strings.Contains(tour, "vacuous") {
		t.Errorf("the accuracy is below 95%%, or the bound vacuous:\n%s", tour)
	}
	ending := regexp.MustCompile(`\nAccept 1,\d+ of 1,657 predictions .* at most 3% of them are wrong.(\n.+){0,3}\n$`)
	if !ending.MatchString(tour) {
		t.Errorf("the demo does not end on a guarantee:\n%s", tour)
	}
	t.Run("its commands repeat its results", func(t *testing.T) {
		want := contents(t)
		for _, name := range []string{"digits.model", "predictions.csv", "report.html", "next.csv", "accepted.csv"} {
			write(t, name, "")
		}
		commands := regexp.MustCompile(`(?m)^\$ eigenpair (.*)\n(.*)`).FindAllStringSubmatch(tour, -1)
		for _, command := range commands {
			stdout, _ := exits(t, 0, command[1])
			wantWords(t, stdout, command[2])
		}
		if !maps.Equal(contents(t), want) {
			t.Errorf("the %d printed commands gave other files than the demo", len(commands))
		}
	})
	// train.csv is checked last, so the first refusal shows that another seed's files may be replaced.
	t.Run("it keeps edited files", func(t *testing.T) {
		for _, name := range []string{"train.csv", "labels.csv", "check.csv"} {
			write(t, name, strings.Replace(contentOf(t, name), ",3\n", ",8\n", 1))
			wantRefused(t, map[string]string{"demo -o . --seed 2": name + " is not as the demo wrote it"})
		}
	})
}

package cli_test

import (
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
)

const twoTopics = "win cash now\nwin a cash prize\ncash prize waiting\nwin the prize\n" +
	"lunch at noon\nlunch meeting at noon\nmeeting at lunch\nnoon meeting\n"

func TestClusterDescribesDrawsAndSaves(t *testing.T) {
	inFolder(t, map[string]string{"mail.txt": twoTopics, "new.txt": "cash prize\nlunch meeting\n"})
	exits(t, 0, "embed mail.txt --as text -k 4 -o m.model")
	stdout, _ := exits(t, 0, "cluster m.model --data mail.txt -o parts.csv --report page.html --save parts.model")
	wantWords(t, stdout, "2 clusters of 8 messages", "clear choice", "prize", "e.g. ", "Wrote page.html")
	wantWords(t, contentOf(t, "page.html"), "holds some of your data", "win a cash prize", `href="#cluster-1"`)

	found := reply[struct {
		eigenpair.Clustering
		Captions map[string]string
	}](t, "cluster m.model -n 2 --data mail.txt")
	if example := found.Clusters[0].Examples[0]; found.Choice != nil || found.Captions[example] == "" {
		t.Errorf("got %+v", found)
	}

	exits(t, 0, "apply parts.model new.txt -o placed.csv")
	parts, placed := strings.Split(contentOf(t, "parts.csv"), "\n"), strings.Split(contentOf(t, "placed.csv"), "\n")
	for row, like := range map[int]int{1: 1, 2: 5} {
		if got, want := strings.Split(placed[row], ",")[5], strings.Split(parts[like], ",")[1]; got != want {
			t.Errorf("new message %d is in cluster %s, and message %d in %s", row, got, like, want)
		}
	}

	before := contentOf(t, "parts.model")
	for line, words := range map[string]string{
		"cluster m.model --save parts.model":    "has a classifier",
		"cluster m.model -n 1 --save one.model": "at least two",
		"cluster m.model -n 0":                  "above 0",
		"cluster m.model --columns text":        "leave out",
	} {
		_, stderr := exits(t, 2, line)
		wantWords(t, stderr, words)
	}
	if contentOf(t, "parts.model") != before {
		t.Error("a model with a classifier was replaced")
	}
}

func TestExportWritesAMap(t *testing.T) {
	inFolder(t, map[string]string{"mail.txt": twoTopics})
	exits(t, 0, "embed mail.txt --as text -k 4 -o m.model")
	for range 2 { // the second replaces the first
		exits(t, 0, "export m.model --map -o map.csv")
	}
	if lines := strings.Fields(contentOf(t, "map.csv")); len(lines) != 9 || lines[0] != "id,x,y" {
		t.Errorf("got %q", lines)
	}
	for _, flags := range []string{"--unit -o map.csv", "--for-apply -o a.model", "--whole -o a.model", "-o map.npy"} {
		exits(t, 2, "export m.model --map "+flags)
	}
}

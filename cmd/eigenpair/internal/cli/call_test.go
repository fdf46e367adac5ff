package cli_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
)

type event struct {
	Event, Text, Cause string
	Read               dataset.Assumption
	Result             map[string]any
}

// call returns the last event of each sort.
func call(t *testing.T, line string) map[string]event {
	t.Helper()
	args, _ := json.Marshal(strings.Fields(line))
	command := process(t, "call")
	command.Stdin = strings.NewReader(string(args))
	out, _ := command.Output() // the events tell of a failure
	events := map[string]event{}
	for text := range strings.Lines(string(out)) {
		var e event
		must(t, json.Unmarshal([]byte(text), &e))
		events[e.Event] = e
	}
	return events
}

func TestCallTellsWhatWasReadNotedAndFound(t *testing.T) {
	inFolder(t, map[string]string{"edges.csv": "when,to,from\n1,=a,b\n2,b,c\n3,c,=a\n"})
	events := call(t, "embed edges.csv -o model")
	if read := events["read"].Read; !slices.Equal(read.Columns, []string{"from", "to"}) {
		t.Errorf("it read %+v", read)
	}
	wantWords(t, events["read"].Read.Text, "`--as groups`")
	wantWords(t, events["result"].Text, "3 items")
	if events["note"].Text == "" || events["result"].Result["items"] != 3.0 {
		t.Errorf("the events are %+v", events)
	}
	call(t, "similar model b -o near.csv")
	wantWords(t, contentOf(t, "near.csv"), ",=a,")

	for line, cause := range map[string]string{
		"similar model nobody":          "unknown_id",
		"embed edges.csv -k 0 -o model": "input",
		"call":                          "input",
		"embed edges.csv --columns from,when,to -o m": "input",
	} {
		if got := call(t, line)["error"]; got.Cause != cause || got.Text == "" {
			t.Errorf("%s gave %+v", line, got)
		}
	}
}

func TestAnAttachedCallEndsWithItsCaller(t *testing.T) {
	inFolder(t, nil)
	never, held, err := os.Pipe()
	must(t, err)
	defer held.Close() //nolint:errcheck // nothing is written
	if _, err := os.Stat("/dev/fd"); err != nil {
		t.Skip("this system has no /dev/fd")
	}
	command := process(t, "call --attached")
	command.ExtraFiles = []*os.File{never}
	command.Stdin = strings.NewReader(`["embed", "/dev/fd/3", "-o", "model"]`)
	if err := command.Run(); err == nil || strings.Contains(listing(), "model") {
		t.Errorf("it ended with %v, and left %s", err, listing())
	}
}

func TestApplyWritesEveryProbability(t *testing.T) {
	inFolder(t, map[string]string{"new.csv": "d,x\nlost,far\ne,a\n", "strangers.csv": "p,q\n"})
	exits(t, 0, "embed triangles.tsv -o model")
	exits(t, 2, "apply model new.csv -o placed.csv --probabilities chances.csv")
	exits(t, 0, "probe model all.csv -o model")
	exits(t, 0, "apply model new.csv -o placed.csv --probabilities chances.csv")
	got, err := dataset.ReadVectors(t.Context(), "chances.csv", dataset.Options{})
	must(t, err)
	if !slices.Equal(got.IDs, []string{"d", "e"}) || got.K != 2 {
		t.Fatalf("it wrote %+v", got)
	}
	d, e := got.Row(0), got.Row(1) // left, then right
	if sum := d[0] + d[1]; !(d[1] > 0.5 && e[0] > 0.5 && sum > 0.999 && sum < 1.001) {
		t.Errorf("the probabilities are %v", got.Values)
	}
	if cause := call(t, "apply model strangers.csv -o placed.csv")["error"].Cause; cause != "nothing_known" {
		t.Errorf("the cause is %q", cause)
	}
}

func TestTagsStayWithAModel(t *testing.T) {
	inFolder(t, nil)
	exits(t, 0, "embed triangles.tsv -o model")
	exits(t, 0, "export model --whole -o copy")
	if contentOf(t, "copy") != contentOf(t, "model") {
		t.Error("the copy differs")
	}
	exits(t, 0, "export model --whole --tag data=v1;a=b --tag by=ann -o tagged")
	exits(t, 0, "probe tagged all.csv -o tagged")
	exits(t, 0, "export tagged --for-apply --tag by=bob -o small")
	if tags := reply[eigenpair.Info](t, "info small").Tags; tags["data"] != "v1;a=b" || tags["by"] != "bob" {
		t.Errorf("the tags are %v", tags)
	}
	exits(t, 2, "export model --tag a=b -o vectors.csv")
	exits(t, 2, "export model --whole -o all.csv")
}

package server_test

import (
	"bytes"
	"fmt"
	"image/png"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/cli"
)

type card struct {
	ID, Line, Label, Prediction, Suggested string
	Because                                []string
}

type deskState struct {
	Busy, Predicts bool
	Labelled       int
	Next           *card
	Suspects       []card
	Curve          []struct{ Labels int }
	Promise        *struct {
		Waiting []card
		Problem string
		Result  *struct {
			Guarantee struct{ Accepted int }
			Command   string
		}
	}
}

// desk returns the state once the server has nothing more to work out.
func (s *running) desk() (state deskState) {
	s.t.Helper()
	eventually(s.t, "the desk to settle", func() bool {
		state = parse[struct{ Desk deskState }](s.get("/ui/state")).Desk
		return !state.Busy
	})
	return state
}

func (s *running) label(id, class string) {
	s.t.Helper()
	was := parse[card](s.get("/ui/thing?id=" + id)).Label
	s.post("/ui/label", `{"id": %q, "class": %q, "was": %q}`, id, class, was)
}

func TestLabelsFromManyHandsAllReachAFileThatProbeReads(t *testing.T) {
	withMessages(t, 90)
	s := serve(t, "serve text.model --labels labels.csv --data messages.txt")
	classes := map[string]string{"billing": "=SUM(A1)", "delivery": `a "b", c`, "spam": "<b>日本語"}
	var hands sync.WaitGroup
	for hand := range 4 {
		hands.Go(func() {
			for i := 1 + hand; i <= 24; i += 4 {
				id := fmt.Sprint(i)
				s.label(id, classes[topicOf(id)])
				s.get("/ui/thing?id=" + id)
				s.get("/ui/colours?by=prediction")
			}
		})
	}
	hands.Wait()
	s.label("24", "")
	for _, unread := range []string{"NA", "?", "two\nlines", strings.Repeat("long", 26)} {
		s.want(400, "POST /ui/label", fmt.Sprintf(`{"id": "30", "class": %q}`, unread))
	}
	s.want(409, "POST /ui/label", `{"id": "3", "class": "from another tab"}`)
	s.want(409, "POST /ui/label", `{"id": "3", "class": "", "was": "from another tab"}`)
	s.post("/ui/label", `{"id": "3", "class": %q}`, classes["billing"]) // as when a reply is lost
	s.want(404, "POST /ui/label", `{"id": "ghost", "class": "a"}`)
	s.kill()

	result := parse[struct {
		TrainSize int                      `json:"train_size"`
		PerClass  []struct{ Class string } `json:"per_class"`
	}](command(t, "probe text.model labels.csv --json"))
	if got := fmt.Sprint(result); got != `{23 [{<b>日本語} {=SUM(A1)} {a "b", c}]}` {
		t.Errorf("probe reads %s", got)
	}
	if !strings.Contains(contentOf("labels.csv"), ",'=SUM(A1)") {
		t.Error("a spreadsheet would run a class")
	}
}

func TestAUsersOwnFileLosesNothing(t *testing.T) {
	withMessages(t, 30)
	for name, c := range map[string]struct{ before, after string }{
		"more.csv": {
			"\uFEFFid,label,note\r\n1,a,\"sure, very\"\r\n2,,later\r\nghost,b,gone\r\n",
			"id,label,note\n1,,\"sure, very\"\n2,b,later\nghost,b,gone\n3,a,\n",
		},
		"bare.tsv":  {"1\ta\n4\tb\n5\ta\n", "id\tlabel\n4\tb\n5\ta\n2\tb\n3\ta\n"},
		"excel.csv": {"id;label\n1;a\n \n4;b\n;\n", "id;label\n4;b\n2;b\n3;a\n"},
		"blank.csv": {"id,label\n3,\n", "id,label\n3,a\n2,b\n"},
		"empty.csv": {"", "id,label\n2,b\n3,a\n"},
	} {
		write(t, name, c.before)
		s := serve(t, "serve text.model --labels "+name)
		s.label("2", "b")
		s.label("3", "a")
		s.label("1", "")
		if got := contentOf(name); got != c.after {
			t.Errorf("%s holds %q, want %q", name, got, c.after)
		}
		write(t, name, strings.NewReplacer("2,b", "2,edited", "2;b", "2;edited", "2\tb", "2\tedited").Replace(c.after))
		s.label("3", "c")
		if got := contentOf(name); !strings.Contains(got, "edited") {
			t.Errorf("another program's change to %s is lost: %q", name, got)
		}
	}
}

func TestLabelsThatAnEditorSavesOverAreKept(t *testing.T) {
	withMessages(t, 30)
	write(t, "labels.csv", "id,label\n1,a\n")
	s := serve(t, "serve text.model --labels labels.csv")
	s.label("2", "b")
	write(t, "labels.csv", "id,label\n1,corrected\n")
	if !strings.Contains(s.get("/ui/state"), "removed 1 label") || contentOf("labels.lost.csv") != "id,label\n2,b\n" {
		t.Error("a label is gone without a word, or without a copy")
	}
}

func TestAFileThatThePageCouldSpoilIsRefused(t *testing.T) {
	withMessages(t, 30)
	for name, c := range map[string]struct{ content, cause string }{
		"titled.csv":   {"My labels\nid,label\n1,a\n2,b\n", `the row of "My labels"`},
		"swapped.csv":  {"label,id\na,1\nb,2\n", "right after an id"},
		"twice.csv":    {"id,label\n1,a\n1,b\n", "two labels"},
		"other.csv":    {"id,label\nann,a\nbob,b\n", "no id of other.csv"},
		"labels.xlsx":  {"", "name it .csv or .tsv"},
		"messages.txt": {contentOf("messages.txt"), "is an input"},
	} {
		write(t, name, c.content)
		var notes bytes.Buffer
		// If it were not refused, the server would fail to print that it has started, and so end.
		line := "serve text.model --listen 127.0.0.1:0 --data messages.txt --labels " + name
		code := cli.Main(strings.Fields(line), (*os.File)(nil), &notes)
		if code != 2 || !strings.Contains(notes.String(), c.cause) || contentOf(name) != c.content {
			t.Errorf("%s: exit code %d, with %s", name, code, &notes)
		}
	}
}

func TestSkipsAndSuspectsOutlastTheServer(t *testing.T) {
	withMessages(t, 90)
	write(t, "labels.csv", strings.Replace(messageLabels(60), "\n5,spam", "\n5,billing", 1))
	s := serve(t, "serve text.model --labels labels.csv")
	state := s.desk()
	if len(state.Suspects) != 1 || state.Suspects[0].ID != "5" || state.Suspects[0].Suggested != "spam" {
		t.Errorf("the suspects are %v, where only 5 is wrong", state.Suspects)
	}
	eventually(t, "the curve of the earlier labels", func() bool { return len(s.desk().Curve) > 3 })
	s.post("/ui/keep", `{"id": "5"}`)
	var skipped []string
	for state = s.desk(); state.Next != nil && len(skipped) <= 30; state = s.desk() {
		skipped = append(skipped, state.Next.ID)
		s.post("/ui/skip", `{"id": %q}`, state.Next.ID)
	}
	if slices.Sort(skipped); len(slices.Compact(skipped)) != 30 || skipped[0] != "61" {
		t.Errorf("of the 30 unlabelled messages, these came up: %q", skipped)
	}
	s.kill()
	s = serve(t, "serve text.model --labels labels.csv")
	s.post("/ui/skip", `{"id": "77", "undo": true}`)
	if state = s.desk(); len(state.Suspects) != 0 || state.Next == nil || state.Next.ID != "77" {
		t.Errorf("after a restart: %+v", state)
	}
}

func TestAPromiseGetsOneLookAndItsCheckTrainsNothing(t *testing.T) {
	withMessages(t, 150)
	labels := messageLabels(30)
	write(t, "labels.csv", labels)
	s := serve(t, "serve text.model --labels labels.csv")
	const terms = `{"maxError": %g, "confidence": 0.95, "size": %d}`
	s.want(400, "POST /ui/promise", fmt.Sprintf(terms, 0.2, 121))
	s.want(400, "POST /ui/promise", fmt.Sprintf(terms, 1.0, 30))
	s.desk()
	s.post("/ui/promise", terms, 0.2, 30)
	s.want(409, "POST /ui/promise", fmt.Sprintf(terms, 0.3, 30))
	s.want(409, "POST /ui/label", `{"id": "31", "class": "spam"}`)
	s.want(409, "POST /ui/check", `{"id": "1", "class": "spam"}`)
	s.want(409, "POST /ui/reveal", "{}")
	s.want(409, "GET /ui/download", "")
	var last string
	for promise := s.desk().Promise; len(promise.Waiting) > 0; promise = s.desk().Promise {
		last = promise.Waiting[0].ID
		for _, path := range []string{"/ui/state", "/ui/thing?id=" + last, "/ui/search?q=" + last} {
			if reply := s.get(path); strings.Contains(reply, `"prediction"`) {
				t.Fatalf("%s shows a prediction: %s", path, reply)
			}
		}
		s.post("/ui/check", `{"id": %q, "class": %q}`, last, topicOf(last))
	}
	if s.get("/ui/colours?by=prediction") != s.get("/ui/colours?by=label") {
		t.Error("the map shows predictions")
	}
	s.post("/ui/reveal", "{}")
	s.want(409, "POST /ui/check", fmt.Sprintf(`{"id": %q, "class": "spam"}`, last))

	result := s.desk().Promise.Result
	command(t, strings.TrimPrefix(result.Command, "eigenpair "))
	if result.Guarantee.Accepted < 100 || s.get("/ui/download") != contentOf("predictions.csv") {
		t.Errorf("%d are accepted, or the download is not the file of %s", result.Guarantee.Accepted, result.Command)
	}
	if contentOf("labels.csv") != labels {
		t.Error("the labels have changed")
	}

	holds := func(want bool, after string) {
		t.Helper()
		promise := s.desk().Promise
		if (promise.Result != nil) != want || strings.Contains(promise.Problem, "have changed") == want {
			t.Errorf("after %s: %+v", after, promise)
		}
	}
	replaceModel := func(line string) {
		before := s.get("/healthz")
		command(t, line)
		eventually(t, "the new model", func() bool { return s.get("/healthz") != before })
	}
	answers := contentOf("labels.check.csv")
	write(t, "labels.check.csv", strings.Replace(answers, ",spam", ",billing", 1))
	holds(false, "a changed answer")
	sorted := slices.Sorted(slices.Values(strings.Fields(answers)[1:]))
	write(t, "labels.check.csv", "id,label\n"+strings.Join(sorted, "\n"))
	holds(true, "sorting the sample")
	replaceModel(strings.TrimPrefix(result.Command, "eigenpair ") + " -o text.model")
	holds(true, "saving the classifier")
	write(t, "labels.csv", strings.Replace(labels, "\n5,spam", "\n5,billing", 1))
	holds(false, "a changed label")
	write(t, "labels.csv", labels)
	replaceModel("embed messages.txt --as text -k 5 -o text.model")
	holds(false, "other vectors")

	s.post("/ui/reopen", "{}")
	if state := s.desk(); state.Promise != nil || state.Labelled != 60 || !state.Predicts {
		t.Errorf("once the promise has ended: %+v", state)
	}
	write(t, "labels.check.csv", "id,label,text\n149,,a sample that suggest drew\n")
	s.want(409, "POST /ui/promise", fmt.Sprintf(terms, 0.2, 30))
}

func TestExploreShowsWhatTheCommandsFind(t *testing.T) {
	withMessages(t, 30)
	writeInputs(t)
	write(t, "titles.csv", rows("id,title", 24, func(i int) string { return fmt.Sprintf("film%d,Part %dx", i-1, i-1) }))
	command(t, "embed plays.csv --as groups -k 6 -o m")
	s := serve(t, "serve m --data titles.csv")

	command(t, "export m --map -o map.csv")
	plane := parse[struct{ X, Y []float32 }](s.get("/ui/map"))
	command(t, "cluster m -o clusters.csv")
	clusters := parse[struct{ Of []int }](s.get("/ui/colours?by=cluster")).Of
	points, parts := strings.Fields(contentOf("map.csv"))[1:], strings.Fields(contentOf("clusters.csv"))[1:]
	for at, point := range points {
		id := parse[card](s.get(fmt.Sprint("/ui/thing?at=", at))).ID
		if fmt.Sprint(id, ",", plane.X[at], ",", plane.Y[at]) != point ||
			!strings.HasPrefix(parts[at], fmt.Sprint(id, ",", clusters[at], ",")) {
			t.Errorf("point %d is %s, in %s", at, point, parts[at])
		}
	}
	type listing struct{ Things []card }
	for query, want := range map[string]string{"PART+13X": "film13", "u1": "u1", "film2": "film2"} {
		if found := parse[listing](s.get("/ui/search?q=" + query)).Things; len(found) == 0 || found[0].ID != want {
			t.Errorf("a search for %s finds %v", query, found)
		}
	}
	api := parse[document](s.get("/openapi.json"))
	checkOf(t, s, api, twin{path: "/v1/similar?id=film1", line: "similar m film1 --data titles.csv"})()
	checkOf(t, s, api, twin{path: "/v1/recommend?id=u1", line: "recommend m u1 --data titles.csv"})()
	type lists struct{ Recommendations []struct{ Items []card } }
	want := parse[lists](command(t, "recommend m u1 --json")).Recommendations[0].Items[0]
	got := parse[listing](s.get("/ui/recommendations?id=u1&on=groups")).Things[0]
	if got.ID != want.ID || got.Because[0] != "Part "+strings.TrimPrefix(want.Because[0], "film")+"x" {
		t.Errorf("the card recommends %v, and the command %v", got, want)
	}

	command(t, "train photos --encoder mlp --epochs 0 -k 4 -o photos.model")
	write(t, "photos/private.png", stripes(1))
	s = serve(t, "serve photos.model --data photos")
	if !strings.HasPrefix(s.get("/ui/picture?id=3.png"), "\x89PNG") {
		t.Error("the picture is no PNG")
	}
	s.want(404, "GET /ui/picture?id=private.png", "")
	s.want(404, "GET /ui/picture?id=../messages.txt", "")
}

func TestTheDemoServesItsDigitsAsImages(t *testing.T) {
	t.Chdir(t.TempDir())
	s := serve(t, "demo --serve -o tour")
	state := s.desk()
	if state.Labelled != 10 || !state.Predicts {
		t.Fatalf("the demo starts with %+v", state)
	}
	size := must(png.DecodeConfig(strings.NewReader(s.get("/ui/picture?id=" + state.Next.ID))))
	s.label(state.Next.ID, "7")
	if size.Width != 8 || len(readTable("tour/my-labels.csv")) != 11 {
		t.Errorf("a digit is %d pixels wide, and the labels are %q", size.Width, contentOf("tour/my-labels.csv"))
	}
}

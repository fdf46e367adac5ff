package server_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A twin is a request, and the command line that must give the same.
type twin struct {
	path, line string
	// For apply, the request has a body, and the command reads new.csv, new.txt or new.png.
	body, file, content string
}

// stripes returns a PNG file whose stripes run across or down, by its number.
func stripes(number int) string {
	picture := image.NewGray(image.Rect(0, 0, 8, 8))
	for i := range 64 {
		place := []int{i % 8, i / 8}[number%2]
		picture.SetGray(i%8, i/8, color.Gray{Y: uint8(180*(place%2) + (number*i*7)%60)})
	}
	var file bytes.Buffer
	_ = png.Encode(&file, picture) // a buffer does not fail
	return file.String()
}

func writeInputs(t *testing.T) {
	write(t, "pairs.csv", rows("from,to", 120, func(i int) string {
		return fmt.Sprintf("n%d,n%d", i%40, (i*i/3%20*2+i%2+2)%40)
	}))
	write(t, "links.csv", "from,to\nx,n1\ny,n2\n")
	write(t, "tags.csv", rows("id,text", 40, func(i int) string {
		return fmt.Sprintf("n%d,%s", i-1, strings.Split(messages(40), "\n")[i-1])
	}))
	write(t, "nodes.csv", rows("id,label", 12, func(i int) string { return fmt.Sprintf("n%d,c%d", i, i%2) }))
	write(t, "plays.csv", rows("user,item", 300, func(i int) string {
		return fmt.Sprintf("u%d,film%d", i%50, (i%50/2+i/50)%12*2+i%2)
	}))
	write(t, "table.csv", rows("id,age,job,joined", 60, func(i int) string {
		return fmt.Sprintf("r%d,%d,%s,%d", i, 20+i*i%37, []string{"cook", "clerk", "nurse"}[i%3], 1700000000+i*i)
	}))
	write(t, "ages.csv", rows("id,label", 20, func(i int) string { return fmt.Sprintf("r%d,c%d", i, i*i%37/19) }))
	write(t, "labels.csv", messageLabels(30))
	write(t, "check.csv", rows("id,label", 100, func(i int) string {
		return fmt.Sprint(30+i, ",", topicOf(fmt.Sprint(30+i)))
	}))
	if err := os.Mkdir("photos", 0o700); err != nil {
		t.Fatal(err)
	}
	for i := range 24 {
		write(t, fmt.Sprintf("photos/%d.png", i), stripes(i))
	}
}

var (
	newMessages = twin{
		line: "apply m new.txt",
		body: `{"things": [{"text": "Where is my PARCEL? It is late, late."}, {"text": "wo ist mein Paket"},
			{"text": "claim the free prize"}]}`,
		file: "new.txt", content: "Where is my PARCEL? It is late, late.\nwo ist mein Paket\nclaim the free prize\n",
	}
	newRows = twin{
		line: "apply m new.csv",
		body: `{"things": [{"id": "a", "cells": {"age": 31.5, "job": "nurse", "joined": 1700000901}},
			{"id": "b", "cells": {"age": null, "job": "pilot", "joined": "1700000007"}}]}`,
		file: "new.csv", content: "id,age,job,joined\na,31.5,nurse,1700000901\nb,,pilot,1700000007\n",
	}
	newImage = twin{
		path: "?id=new.png", line: "apply m new.png", body: stripes(99),
		file: "new.png", content: stripes(99),
	}
)

// kinds has, for each kind of model, the lines that make the file m and the requests that it answers.
var kinds = map[string]struct {
	lines []string
	twins []twin
}{
	"text": {
		[]string{"probe text.model labels.csv --test check.csv --max-error 0.1 -o m"},
		[]twin{
			{path: "/v1/similar?id=7&id=8&n=3", line: "similar m 7 8 -n 3"},
			{path: "/v1/similar?id=parcel&on=items", line: "similar m parcel --on items"},
			newMessages,
		},
	},
	"for apply": {
		[]string{"probe text.model labels.csv -o full", "export full --for-apply -o m"},
		[]twin{newMessages},
	},
	"pairs": {
		[]string{"embed pairs.csv -k 6 -o m", "probe m nodes.csv -o m"},
		[]twin{
			{path: "/v1/similar?id=n3", line: "similar m n3"},
			{path: "/v1/recommend?id=n3&n=4", line: "recommend m n3 -n 4"},
			{
				line: "apply m new.csv",
				body: `{"things": [{"id": "x", "pairs": ["n1", {"id": "n2", "weight": 2.5}]}]}`,
				file: "new.csv", content: "from,to,weight\nx,n1,1\nx,n2,2.5\n",
			},
		},
	},
	"features": {
		[]string{"embed pairs.csv --features tags.csv -k 6 -o m", "probe m nodes.csv -o m"},
		[]twin{
			{path: "/v1/similar?id=n3", line: "similar m n3"},
			{
				line: "apply m --features new.csv",
				body: `{"things": [{"id": "x", "text": "a late parcel"}]}`,
				file: "new.csv", content: "id,text\nx,a late parcel\n",
			},
			{
				line: "apply m links.csv --features new.csv",
				body: `{"things": [{"id": "x", "pairs": ["n1"], "text": "a free prize"},
					{"id": "y", "pairs": ["n2"]}]}`,
				file: "new.csv", content: "id,text\nx,a free prize\n",
			},
		},
	},
	"groups": {
		[]string{"embed plays.csv --as groups -k 6 -o m"},
		[]twin{
			{path: "/v1/similar?id=film3&n=1000", line: "similar m film3 -n 1000"},
			{path: "/v1/recommend?id=u1&id=u2", line: "recommend m u1 u2"},
			{path: "/v1/recommend?item=film1&item=ghost&n=2", line: "recommend m --items film1,ghost -n 2"},
			{path: "/v1/recommend?item=ghost", line: "recommend m --items ghost"},
			{
				line: "apply m new.csv --on groups",
				body: `{"things": [{"id": "ann", "items": ["film1", "film3", "ghost"]}]}`,
				file: "new.csv", content: "user,item\nann,film1\nann,film3\nann,ghost\n",
			},
			{
				line: "apply m new.csv",
				body: `{"things": [{"id": "sequel", "groups": ["u1", "u3"]}]}`,
				file: "new.csv", content: "user,item\nu1,sequel\nu3,sequel\n",
			},
		},
	},
	"table": {
		[]string{"embed table.csv --as table -k 6 -o m", "probe m ages.csv -o m"},
		[]twin{{path: "/v1/similar?id=r5", line: "similar m r5"}, newRows},
	},
	"noise": {
		[]string{"embed photos --as table --noise 1 --views 2 -k 4 -o m"},
		[]twin{{path: "/v1/similar?id=3.png", line: "similar m 3.png"}, newImage},
	},
	"encoder": {
		[]string{"train photos --encoder mlp --epochs 0 -k 4 -o m"},
		[]twin{{path: "/v1/similar?id=3.png", line: "similar m 3.png"}, newImage},
	},
}

// placedBy runs apply, and returns its JSON with the rows of its file, in the form of the server's reply.
func placedBy(t *testing.T, pair twin) map[string]any {
	write(t, pair.file, pair.content)
	want := parse[map[string]any](command(t, pair.line+" -o placed.csv --json"))
	table := must(csv.NewReader(strings.NewReader(contentOf("placed.csv"))).ReadAll())
	things := []any{}
	for _, row := range table[1:] {
		thing := map[string]any{"label": nil, "confidence": nil, "accepted": nil}
		var vector []any
		for j, name := range table[0] {
			switch name {
			case "id", "label":
				thing[name] = row[j]
			case "confidence", "accepted":
				thing[name] = parse[any](row[j])
			default:
				vector = append(vector, parse[any](row[j]))
			}
		}
		thing["vector"] = vector
		things = append(things, thing)
	}
	want["things"], want["output"] = things, nil
	return want
}

func TestRoutesGiveWhatTheCommandsGiveToManyClientsAtOnce(t *testing.T) {
	withMessages(t, 150)
	writeInputs(t)
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			_ = os.Remove("m") // the last kind's
			for _, line := range kind.lines {
				command(t, line)
			}
			s := serve(t, "serve m")
			api := parse[document](s.get("/openapi.json"))
			var checks []func()
			for _, pair := range append(slices.Clone(kind.twins), twin{path: "/v1/info", line: "info m"}) {
				checks = append(checks, checkOf(t, s, api, pair))
			}
			var clients sync.WaitGroup
			for client := range 8 {
				clients.Go(func() {
					for i := range 2 * len(checks) {
						checks[(client+i)%len(checks)]()
					}
				})
			}
			clients.Wait()
		})
	}
}

// checkOf runs a command, and returns a function that compares the route with it, and with the route's description.
func checkOf(t *testing.T, s *running, api document, pair twin) func() {
	if pair.body == "" {
		want := command(t, pair.line+" --json")
		api.checkReply(t, "GET "+pair.path, http.StatusOK, want)
		return func() {
			if got := s.get(pair.path); got != want {
				t.Errorf("%s gives\n%s%s gives\n%s", pair.path, got, pair.line, want)
			}
		}
	}
	want := placedBy(t, pair)
	if pair.file != "new.png" {
		api.checkBody(t, pair.body)
	}
	return func() {
		reply := s.want(http.StatusOK, "POST /v1/apply"+pair.path, pair.body)
		api.checkReply(t, "POST /v1/apply", http.StatusOK, reply)
		got := parse[map[string]any](reply)
		delete(got, "notes") // the command prints them
		if !reflect.DeepEqual(got, want) {
			t.Errorf("the server gives\n%v\n%s gives\n%v", got, pair.line, want)
		}
	}
}

func TestBadRequestsGetTheirStatusAndTheCause(t *testing.T) {
	withMessages(t, 60)
	writeInputs(t)
	command(t, "embed table.csv --as table -k 4 -o table.model")
	command(t, "embed plays.csv --as groups -k 4 -o plays.model")
	command(t, "train photos --encoder mlp --epochs 0 -k 4 -o photos.model")
	text, table := serve(t, "serve text.model"), serve(t, "serve table.model")
	plays, photos := serve(t, "serve plays.model"), serve(t, "serve photos.model")
	api := parse[document](text.get("/openapi.json"))
	const apply = "POST /v1/apply"
	things := func(things ...string) string { return `{"things": [` + strings.Join(things, ",") + `]}` }
	hugeGIF := "GIF89a\xff\xff\xff\xff\x00\x00\x00"
	for _, bad := range []struct {
		server        *running
		request, body string
		status        int
		cause         string
	}{
		{text, "GET /v1/similar?id=ghost", "", 404, `"ghost" is not among`},
		{text, "GET /v1/similar?id=parcel", "", 404, "add on=items"},
		{text, "GET /v1/similar", "", 400, "name a thing"},
		{text, "GET /v1/similar?id=", "", 400, "id is empty"},
		{text, "GET /v1/similar?id=1&n=0", "", 400, "from 1"},
		{text, "GET /v1/similar?id=1&n=ten", "", 400, `"ten"`},
		{text, "GET /v1/similar?id=1&n=2&n=3", "", 400, "more than once"},
		{text, "GET /v1/similar?id=1&count=3", "", 400, `no parameter "count"`},
		{text, "GET /v1/similar?id=1&on=users", "", 400, "items or groups"},
		{text, "GET /v1/similar?id=%zz", "", 400, "cannot be read"},
		{text, "GET /v1/similar?id=1&n=1001", "", 413, "limit is 1000"},
		{text, "GET /v1/similar?id=1&n=99999999999999999999999", "", 413, "limit is 1000"},
		{text, "GET /v1/similar?" + strings.Repeat("id=1&", 101), "", 413, "limit is 100"},
		{text, "GET /v1/nearest", "", 404, "no route"},
		{text, "GET /ui/files/..%2fserver.go", "", 404, "no file"},
		{text, "GET /v1/apply", "", 405, "takes POST"},
		{text, "POST /ui/label", `{"id": "1", "class": "a"}`, 409, "--labels"},
		{text, apply, "", 400, "not the JSON"},
		{text, apply, `[]`, 400, "cannot be a JSON array"},
		{text, apply, things(), 400, "nothing to place"},
		{text, apply, things(`{"text": "a"}`) + "{}", 400, "goes on after"},
		{text, apply, things(`{"txt": "a"}`), 400, `"txt"`},
		{text, apply, things(`{"text": "caf` + "\xe9" + `"}`), 400, "UTF-8"},
		{text, apply, things(`{"cells": {}}`), 400, "a thing has text"},
		{text, apply, things(`{"text": "a"}`, `{}`), 400, `"2" has nothing`},
		{text, apply, things(`{"id": "a", "text": "b"}`, `{"id": "a", "text": "c"}`), 400, `the id "a"`},
		{text, apply, things(slices.Repeat([]string{`{"text": "a"}`}, 1001)...), 413, "limit is 1000"},
		{text, apply, strings.Repeat(" ", 16<<20+1), 413, "16 MiB"},
		{table, "GET /v1/recommend?id=r1", "", 400, "groups"},
		{table, apply, things(`{"cells": {"agee": 3}}`), 400, `"agee"`},
		{table, apply, things(`{"cells": {"age": "old"}}`), 400, `"old"`},
		{table, apply, things(`{"cells": {"age": "NaN"}}`), 400, `"NaN"`},
		{table, apply, things(`{"cells": {"age": 1e60}}`), 400, `"1e60"`},
		{table, apply, things(`{"cells": {"age": [1]}}`), 400, "a number, text or null"},
		{plays, "GET /v1/recommend?id=ghost", "", 404, `"ghost"`},
		{plays, "GET /v1/recommend?id=u1&item=film1", "", 400, "either"},
		{plays, apply, things(`{"groups": ["u1"]}`), 400, "needs an id"},
		{plays, apply, things(`{"items": [{"id": "film1", "weight": -1}]}`), 400, "above 0"},
		{plays, apply, things(`{"items": [null]}`), 400, "needs an id"},
		{photos, apply, things(`{"text": "a"}`), 400, "one image file"},
		{photos, apply, stripes(1)[:60], 400, "decoded"},
		{photos, apply, hugeGIF, 413, "65535 × 65535"},
	} {
		reply := bad.server.want(bad.status, bad.request, bad.body)
		if !strings.Contains(parse[struct{ Error string }](reply).Error, bad.cause) {
			t.Errorf("%.60s %.60s: %s lacks %q", bad.request, bad.body, reply, bad.cause)
		}
		if strings.Contains(bad.request, " /v1/") && bad.cause != "no route" && bad.status != 405 {
			api.checkReply(t, bad.request, bad.status, reply)
		}
	}
}

func TestAMessageWithoutWordsIsNamed(t *testing.T) {
	withMessages(t, 60)
	reply := serve(t, "serve text.model").post("/v1/apply", `{"things": [{"text": "?!"}, {"text": "my parcel"}]}`)
	got := parse[struct{ Unplaced, Unfamiliar []string }](reply)
	if want := []string{"1"}; !slices.Equal(got.Unplaced, want) || !slices.Equal(got.Unfamiliar, want) {
		t.Errorf("got %s", reply)
	}
}

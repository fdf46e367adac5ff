package dataset

import (
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
)

func TestCaptionsGoByTheModelsIDs(t *testing.T) {
	const (
		lines   = "red fox\n\nred hen, \"they\" say\nhen and fox\n"
		tickets = "ticket_id,text\nt1,red fox\nt2,\"red\nhen\"\nt3,hen and fox\n"
		baskets = "milk,tea\ntea,jam,bread\nmilk,jam\n"
		rows    = "size,hue\n1,red\n2.5,\n3,red\n4,blue\n"
		pairs   = "a,b\nb,c\nc,a\n"
	)
	ctx := t.Context()
	readers := map[string]func(path string) (eigenpair.Input, error){
		lines:   func(path string) (eigenpair.Input, error) { return ReadText(ctx, path, Options{}) },
		tickets: func(path string) (eigenpair.Input, error) { return ReadText(ctx, path, Options{}) },
		baskets: func(path string) (eigenpair.Input, error) { return ReadBaskets(ctx, path, Options{}) },
		rows:    func(path string) (eigenpair.Input, error) { return ReadTable(ctx, path, Options{}) },
		pairs:   func(path string) (eigenpair.Input, error) { return ReadPairs(ctx, path, Options{}) },
	}
	for _, c := range []struct {
		data, shown string
		on          eigenpair.Side
		id, want    string
	}{
		{lines, lines, "", "3", `red hen, "they" say`},
		{lines, "red fox\nred hen\nhen and fox\n", "", "3", `it lacks some of the model's groups ("4")`},
		{tickets, tickets, "", "t2", "red hen"},
		{baskets, baskets, eigenpair.SideGroups, "2", "tea, jam, bread"},
		{baskets, "sku,title\ntea,Green tea\n", "", "tea", "Green tea"},
		{rows, rows, "", "3", "size: 4, hue: blue"},
		{rows, rows, "", "1", "size: 2.5"},
		{pairs, "a,The first\nb,The second\n", "", "b", "The second"},
		{pairs, "year,id,title\n1999,c,Third\n", "", "c", "year: 1999, title: Third"},
		{pairs, "id,title\nx,Other\n", "", "a", `none of its ids, such as "x"`},
	} {
		input, err := readers[c.data](tempFile(t, "data", c.data))
		if err != nil {
			t.Fatal(err)
		}
		model, err := eigenpair.Embed(ctx, input, eigenpair.EmbedOptions{K: 2})
		if err != nil {
			t.Fatal(err)
		}
		captions, err := ReadCaptions(ctx, tempFile(t, "shown", c.shown), model, c.on, Options{})
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && captions.Line(c.id) != c.want {
			t.Errorf("%q: got %q, %v; want %q", c.shown, captions.Line(c.id), err, c.want)
		}
	}
}

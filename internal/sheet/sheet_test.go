package sheet

import (
	"encoding/csv"
	"io"
	"strings"
	"testing"
)

var spellings = map[string]string{
	"plain": "plain", "New York": "New York", "#tag": "#tag", "'tis": "'tis",
	"-5": "-5", "+1.5e-3": "+1.5e-3", "'-5": "'-5",
	"=1+1": "'=1+1", "-5+1": "'-5+1", "@me": "'@me", "+": "'+", "'=1": "''=1", "\t=1": "\"'\t'=1\"",
	"a,b": `"a,b"`, "a;=1": `"a;'=1"`, "a;-1;b": `"a;-1;b"`, "a,=1": `"a,=1"`, "a,'=1": `"a,''=1"`,
	`say "hi"`: `"say ""hi"""`, "a\nb": "\"a\nb\"", "# a": `"# a"`, "%": `"%"`, "": `""`,
}

func written(t *testing.T, cells ...string) string {
	var file strings.Builder
	w := NewWriter(&file, ',')
	w.Row(cells...)
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestSpellings(t *testing.T) {
	for cell, want := range spellings {
		got := written(t, cell)
		if got != want+"\n" {
			t.Errorf("%q is written %q, want %q", cell, got, want)
		}
	}
	got := written(t, "", "a", "")
	if got != ",a,\n" {
		t.Errorf("got %q", got)
	}
}

// A program that splits at other separators than ours sees no quotes but those at the start of its own cells.
func TestNoOtherSeparatorUncoversAFormula(t *testing.T) {
	cells := []string{"x;=4+4;", "x; +A1;", `x;"=4+4";`, "x\t@SUM(A1)\t", "x\n=4+4\n", "x\r-A1", ";=1;=2", "x,=4+4,"}
	for ours, theirs := range map[byte]string{',': ";\t\r\n", '\t': ",;\r\n"} {
		for _, cell := range cells {
			row := string(AppendCell([]byte{'a', ours}, cell, ours))
			for part := range strings.FieldsFuncSeq(row, func(r rune) bool { return strings.ContainsRune(theirs, r) }) {
				if strings.IndexAny(strings.TrimLeft(part, `" `), "=+-@") == 0 {
					t.Errorf("the row %q has the formula %q", row, part)
				}
			}
		}
	}
}

func TestFlushReportsAnEarlierFailure(t *testing.T) {
	r, closed := io.Pipe()
	_ = r.Close()
	w := NewWriter(closed, '\t')
	w.Row(strings.Repeat("x", 1<<16))
	if w.Flush() == nil {
		t.Error("got no error")
	}
}

func FuzzRoundTrip(f *testing.F) {
	for cell := range spellings {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		cell = strings.ReplaceAll(cell, "\r", "") // encoding/csv drops some
		row, err := csv.NewReader(strings.NewReader(written(t, cell, "end"))).Read()
		if err != nil || len(row) != 2 || Restore(row[0]) != cell {
			t.Errorf("got %q, %v", row, err)
		}
	})
}

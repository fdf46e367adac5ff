package dataset

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
)

var awkwardVectors = func() *eigenpair.Vectors {
	v := &eigenpair.Vectors{K: 2, IDs: []string{
		"# first", "007", "7", "NA", "New York", "9007199254740993", "<b>bold</b>", "=1+1", "'=1+1", "'tis", "-5",
		"@me",
		`say "hi", twice`, `"`, "a\tb", "two\nlines", "a;b", "id", "%", "é",
	}}
	for i := range v.IDs {
		v.Values = append(v.Values, float32(i)/3, -7.038531e-26)
		v.Labels, v.Confidences = append(v.Labels, "+yes"), append(v.Confidences, 0.5)
	}
	return v
}()

func export(tb testing.TB, name string, v *eigenpair.Vectors) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	if err := WriteVectors(path, v, nil); err != nil {
		tb.Fatal(err)
	}
	return path
}

// randomVectors holds finite numbers of every size.
func randomVectors(n, k int) *eigenpair.Vectors {
	random := rand.New(rand.NewPCG(1, 2))
	v := &eigenpair.Vectors{K: k, IDs: strings.Fields(numbered("item%d ", n)), Values: make([]float32, n*k)}
	for i := range v.Values {
		v.Values[i] = float32(math.Ldexp(random.NormFloat64(), random.IntN(250)-140))
	}
	return v
}

func TestExportsReadBackExactly(t *testing.T) {
	for _, name := range []string{"v.csv", "v.TSV", "v.npy", "v.parquet", "v.vec"} {
		for _, v := range []*eigenpair.Vectors{awkwardVectors, randomVectors(1, 1), randomVectors(3000, 12)} {
			want := slices.Clone(v.IDs)
			for i := range want {
				if name == "v.vec" {
					want[i] = strings.Join(strings.Fields(want[i]), "_")
				}
			}
			got, err := ReadVectors(t.Context(), export(t, name, v), Options{})
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if !reflect.DeepEqual(got, &eigenpair.Vectors{IDs: want, K: v.K, Values: v.Values}) {
				t.Errorf("%s: %d × %d vectors changed; the first ids are %q", name, len(want), v.K,
					got.IDs[:min(20, len(got.IDs))])
			}
		}
	}
}

func TestCSVExport(t *testing.T) {
	v := &eigenpair.Vectors{IDs: []string{"=a", "-5"}, K: 2, Values: []float32{0.1, -2, 1e-9, 0},
		Labels: []string{"x,y", "z"}, Confidences: []float32{0.5, 1}}
	const want = "id,f1,f2,label,confidence\n'=a,0.1,-2,\"x,y\",0.5\n-5,1e-09,0,z,1\n"
	if got := contentOf(t, export(t, "v.csv", v)); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLongExportKeepsOrder(t *testing.T) {
	const n = 600_000 // more than one round of pieces
	v := &eigenpair.Vectors{IDs: strings.Fields(numbered("%d ", n)), K: 1, Values: make([]float32, n)}
	if contentOf(t, export(t, "v.csv", v)) != "id,f1\n"+numbered("%d,0\n", n) {
		t.Error("the rows are not in order")
	}
}

func TestRefusedExportsWriteNothing(t *testing.T) {
	folder := t.TempDir()
	for name, v := range map[string]*eigenpair.Vectors{
		"v.xlsx": awkwardVectors,
		"v.vec":  {IDs: []string{"a b", "a_b"}, K: 1, Values: []float32{1, 2}},
		"v.csv":  {IDs: []string{"a"}, K: 2, Values: []float32{1}},
	} {
		err := WriteVectors(filepath.Join(folder, name), v, nil)
		if _, ok := errors.AsType[*eigenpair.InputError](err); !ok {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if files, _ := os.ReadDir(folder); len(files) > 0 {
		t.Errorf("found %v", files)
	}
}

func TestIDsBesideAnArray(t *testing.T) {
	path := export(t, "v.npy", &eigenpair.Vectors{IDs: []string{"a"}, K: 1, Values: []float32{1}})
	if err := os.WriteFile(IDsPath(path), []byte("id\na\nb\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	fileCase{fails: true, want: "has 2 ids"}.verify(t, asVectors, path)
	if err := os.Remove(IDsPath(path)); err != nil {
		t.Fatal(err)
	}
	fileCase{want: "0[1]"}.verify(t, asVectors, path)
}

func TestQuestionsReadBack(t *testing.T) {
	var want []eigenpair.Question
	for i, id := range awkwardVectors.IDs {
		want = append(want, eigenpair.Question{Tag: fmt.Sprint("q", i), First: id, Second: "b",
			Answer: eigenpair.Answer(i % 3)})
	}
	path := filepath.Join(t.TempDir(), "questions.csv")
	if err := WriteQuestions(path, want); err != nil {
		t.Fatal(err)
	}
	if got, err := ReadQuestions(t.Context(), path, Options{}); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

package eigenpair_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

func modelToProbe(t *testing.T, input eigenpair.Input, options eigenpair.EmbedOptions) *eigenpair.Model {
	t.Helper()
	model, err := eigenpair.Embed(t.Context(), input, options)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// parseLabels reads "id=class id=class".
func parseLabels(text string) []eigenpair.Label {
	labels := []eigenpair.Label{}
	for field := range strings.FieldsSeq(text) {
		id, class, _ := strings.Cut(field, "=")
		labels = append(labels, eigenpair.Label{ID: id, Class: class})
	}
	return labels
}

// communities returns weighted pairs among items "0", "1" and so on, most of them within
// one of six classes, and every item's label.
func communities(items int) (*eigenpair.Pairs, []eigenpair.Label) {
	const classes = 6
	stream := rand.New(rand.NewPCG(1, 2))
	pairs := &eigenpair.Pairs{}
	var labels []eigenpair.Label
	for item := range items {
		pairs.IDs = append(pairs.IDs, fmt.Sprint(item))
		labels = append(labels, eigenpair.Label{ID: pairs.IDs[item], Class: fmt.Sprint("class", item%classes)})
		for range 4 {
			other := (item + classes*(1+stream.IntN(items/classes-1))) % items
			if stream.Float64() < 0.15 {
				other = (item + 1 + stream.IntN(items-1)) % items
			}
			pairs.First, pairs.Second = append(pairs.First, int32(item)), append(pairs.Second, int32(other))
			pairs.Weights = append(pairs.Weights, 1+stream.Float32())
		}
	}
	return pairs, labels
}

// saveAndLoad returns a model's file, and the model read back from it.
func saveAndLoad(t *testing.T, model *eigenpair.Model) ([]byte, *eigenpair.Model) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model")
	saveErr := model.Save(path)
	file, readErr := os.ReadFile(path)
	loaded, loadErr := eigenpair.Load(path)
	if err := cmp.Or(saveErr, readErr, loadErr); err != nil {
		t.Fatal(err)
	}
	if err := loaded.Save(path + "2"); err != nil { // this also lets go of the first file
		t.Fatal(err)
	}
	if again, err := os.ReadFile(path + "2"); err != nil || !bytes.Equal(file, again) {
		t.Errorf("a loaded model is saved differently (%v)", err)
	}
	return file, loaded
}

// must takes a call's two results, and then the test to fail if there was an error.
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// dataPath returns a file of the public data sets, or skips the test.
func dataPath(t *testing.T, set, file string) string {
	t.Helper()
	folder := os.Getenv("EIGENPAIR_DATA")
	if folder == "" {
		t.Skip("EIGENPAIR_DATA does not name a folder of public data sets")
	}
	return filepath.Join(folder, set, file)
}

// wantRefusal checks for an InputError that holds these words.
func wantRefusal(t *testing.T, err error, words string) {
	t.Helper()
	if _, ok := errors.AsType[*eigenpair.InputError](err); !ok || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want an InputError with %q", err, words)
	}
}

// wantNote checks that some note holds these words, or that none does.
func wantNote(t *testing.T, notes []string, words string, want bool) {
	t.Helper()
	if strings.Contains(strings.Join(notes, "\n"), words) != want {
		t.Errorf("got the notes %q; want one with %q: %t", notes, words, want)
	}
}

// wantClose compares two lists, and fails on NaN.
func wantClose[T float32 | float64](t *testing.T, what string, got, want []T, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("%s: got %d values, want %d", what, len(got), len(want))
		return
	}
	for i := range got {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance) {
			t.Errorf("%s: value %d is %g, want %g within %g", what, i, got[i], want[i], tolerance)
			return
		}
	}
}

// numberedIDs returns prefix0, prefix1 and so on.
func numberedIDs(prefix string, n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = fmt.Sprint(prefix, i)
	}
	return ids
}

// storedWeights returns the weights of a model's groups or, if it has none, of its items.
func storedWeights(t *testing.T, model *eigenpair.Model) []float64 {
	t.Helper()
	file, _ := saveAndLoad(t, model)
	name := "weights"
	if model.Info().Groups > 0 {
		name = "groups.weights"
	}
	weights, _, err := tensorfile.Read[float64](must(tensorfile.Open(bytes.NewReader(file), int64(len(file))))(t), name)
	return must(weights, err)(t)
}

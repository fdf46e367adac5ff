package eigenpair_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/ranks/rankstest"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

// A listing is an input in a file, as ranks take it.
type listing struct {
	path    string
	grouped bool
}

// listed writes the rows of pairs or groups in a random order.
func listed(t *testing.T, input eigenpair.Input) listing {
	l := listing{path: filepath.Join(t.TempDir(), "input.tsv")}
	var rows []string
	add := func(firstIDs, secondIDs []string, first, second []int32, weights []float32) {
		for i := range first {
			rows = append(rows,
				fmt.Sprintf("%s\t%s\t%g\n", firstIDs[first[i]], secondIDs[second[i]], weightAt(weights, i)))
		}
	}
	switch in := input.(type) {
	case *eigenpair.Pairs:
		add(in.IDs, in.IDs, in.First, in.Second, in.Weights)
	case *eigenpair.Groups:
		l.grouped = true
		add(in.GroupIDs, in.ItemIDs, in.Group, in.Item, in.Weights)
	}
	rand.New(rand.NewPCG(3, 4)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	if err := os.WriteFile(l.path, []byte(strings.Join(rows, "")), 0o600); err != nil {
		t.Fatal(err)
	}
	return l
}

func (l listing) read(ctx context.Context, job *ranks.Job) (eigenpair.Input, error) {
	if l.grouped {
		return dataset.ReadGroups(ctx, l.path, dataset.Options{Header: dataset.HeaderAbsent, Job: job})
	}
	return dataset.ReadPairs(ctx, l.path, dataset.Options{Header: dataset.HeaderAbsent, Job: job})
}

// embed writes the model of so many ranks, and returns its path.
func (l listing) embed(t *testing.T, size int, options eigenpair.EmbedOptions, settings *ranks.Job) (string, error) {
	path := filepath.Join(t.TempDir(), "model")
	return path, rankstest.Run(t, size, func(w *ranks.World) error {
		options := options
		options.Job = new(*cmp.Or(settings, &ranks.Job{}))
		options.Job.Ranks = w
		input, err := l.read(t.Context(), options.Job)
		if err != nil {
			return err
		}
		model, err := eigenpair.Embed(t.Context(), input, options)
		if err != nil {
			return err
		}
		return model.Save(path)
	})
}

func TestRanksEmbedAsOneProcessDoes(t *testing.T) {
	weighted, _ := communities(240)
	for name, input := range map[string]eigenpair.Input{
		"weighted":        weighted,
		"many components": separatePaths(100, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2),
		"a hub":           starOf(199),
		"dense":           cycleOf(5),
		"groups":          topicalGroups(100, 160),
		"four groups":     topicalGroups(4, 200),
	} {
		l, options := listed(t, input), eigenpair.EmbedOptions{K: 8, Teleport: new(0.01)}
		input = must(l.read(t.Context(), nil))(t)
		one, w := modelToProbe(t, input, options), denseGraph(input, 0.01)
		want, _ := saveAndLoad(t, one)
		for size := 1; size <= 4; size++ {
			t.Run(fmt.Sprint(name, ", ", size), func(t *testing.T) {
				got, model := saveAndLoad(t, must(eigenpair.Load(must(l.embed(t, size, options, nil))(t)))(t))
				if size == 1 && name != "weighted" && !l.grouped &&
					!bytes.Equal(got, want) { // sums of weights round differently
					t.Error("one rank gives other bytes than one process")
				}
				wantMinimiser(t, model, w, one.Info().Eigenvalues)
				a, b := model.Info(), one.Info()
				if a.Components != b.Components || a.Pairs != b.Pairs || a.Groups != b.Groups ||
					!slices.Equal(a.Notes, b.Notes) {
					t.Errorf("got %+v, want %+v", a, b)
				}
				wantSameTensors(t, got, want)
			})
		}
	}
}

// wantSameTensors compares what two model files hold of the input, and each side's weights.
func wantSameTensors(t *testing.T, got, want []byte) {
	t.Helper()
	open := func(file []byte) *tensorfile.File {
		return must(tensorfile.Open(bytes.NewReader(file), int64(len(file))))(t)
	}
	a, b := open(got), open(want)
	for _, name := range []string{
		"graph.first", "graph.second", "graph.weights", "ids.bytes", "groups.ids.bytes", "ids.offsets",
		"groups.ids.offsets",
	} {
		if spellTensor(a, name) != spellTensor(b, name) {
			t.Errorf("%s differs", name)
		}
	}
	for _, name := range []string{"weights", "groups.weights"} {
		ours, _, _ := tensorfile.Read[float64](a, name)
		theirs, _, _ := tensorfile.Read[float64](b, name)
		wantClose(t, name, ours, theirs, 1e-14)
	}
}

// spellTensor takes one of any type but float64.
func spellTensor(f *tensorfile.File, name string) string {
	return fmt.Sprint(tensorfile.Read[uint8](f, name)) + fmt.Sprint(tensorfile.Read[int32](f, name)) +
		fmt.Sprint(tensorfile.Read[int64](f, name)) + fmt.Sprint(tensorfile.Read[float32](f, name))
}

// A graph of this size is sorted into communities, which moves its vertices between ranks.
func TestRanksReturnMovedVectorsToTheirIDs(t *testing.T) {
	pairs, _ := communities(9000)
	groups := &eigenpair.Groups{
		GroupIDs: pairs.IDs,
		ItemIDs:  pairs.IDs,
		Group:    slices.Concat(pairs.First, pairs.Second),
		Item:     slices.Concat(pairs.Second, pairs.First),
	}
	for side, input := range map[eigenpair.Side]eigenpair.Input{
		eigenpair.SideItems: pairs, eigenpair.SideGroups: groups,
	} {
		l, options := listed(t, input), eigenpair.EmbedOptions{K: 6} // the classes' own columns
		similarities := func(model *eigenpair.Model) []float64 {
			f := exportedMatrix(t, model, eigenpair.ExportOptions{On: side})
			var products mat.VecDense
			products.MulVec(f, f.RowView(0))
			return products.RawVector().Data
		}
		shared := must(eigenpair.Load(must(l.embed(t, 3, options, nil))(t)))(t)
		wantClose(t, string(side), similarities(shared),
			similarities(modelToProbe(t, must(l.read(t.Context(), nil))(t), options)), 0.01)
	}
}

func TestRanksResumeToTheSameBytes(t *testing.T) {
	pairs, _ := communities(600)
	l, options := listed(t, pairs), eigenpair.EmbedOptions{K: 20}
	var notes sync.Map
	checkpoint := &ranks.Job{
		Checkpoint: filepath.Join(t.TempDir(), "checkpoint"),
		Note:       func(note string) { notes.Store(note, true) },
	}
	run := func(size int, words string) []byte {
		t.Helper()
		notes.Clear()
		file, all := must(os.ReadFile(must(l.embed(t, size, options, checkpoint))(t)))(t), ""
		for note := range notes.Range {
			all += note.(string)
		}
		if !strings.Contains(all, words) || words == "" && all != "" {
			t.Errorf("got the notes %q, want %q", all, words)
		}
		return file
	}
	// The first run leaves the checkpoint of its last round but one.
	if unbroken := run(3, ""); !bytes.Equal(run(3, "going on from"), unbroken) {
		t.Error("a resumed run gives other bytes")
	}
	_, err := l.embed(t, 2, options, checkpoint)
	wantRefusal(t, err, "another number of ranks: 3")
	_, err = l.embed(t, 3, eigenpair.EmbedOptions{K: 20, Teleport: new(0.2)}, checkpoint)
	wantRefusal(t, err, "other data or options")
	run(3, "going on from") // it is still there
}

func TestRanksRefuseTooLittleInput(t *testing.T) {
	for words, input := range map[string]eigenpair.Input{
		"than items (3)": cycleOf(3), "than groups (2)": topicalGroups(2, 50),
	} {
		_, err := listed(t, input).embed(t, 4, eigenpair.EmbedOptions{}, nil)
		wantRefusal(t, err, words)
	}
	zeros := cycleOf(3)
	zeros.Weights = make([]float32, 3)
	_, err := listed(t, zeros).embed(t, 2, eigenpair.EmbedOptions{}, nil)
	wantRefusal(t, err, "no pairs")
}

func TestACheckpointThatSomeRanksLackIsAnError(t *testing.T) {
	pairs, _ := communities(600)
	l := listed(t, pairs)
	options := eigenpair.EmbedOptions{K: 20}
	path := filepath.Join(t.TempDir(), "checkpoint")
	must(l.embed(t, 2, options, &ranks.Job{Checkpoint: path}))(t)
	err := rankstest.Run(t, 2, func(w *ranks.World) error {
		options := options
		options.Job = &ranks.Job{Ranks: w, Checkpoint: path + strings.Repeat("-elsewhere", w.Rank())}
		_, err := eigenpair.Embed(t.Context(), must(l.read(t.Context(), options.Job))(t), options)
		return err
	})
	if !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got the error %v", err)
	}
}

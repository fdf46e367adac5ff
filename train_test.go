package eigenpair_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair"
)

// stripes returns noisy images of 6 × 6, whose stripes run across or down, with that as their labels.
func stripes(count int) (*eigenpair.Images, []eigenpair.Label) {
	images := &eigenpair.Images{IDs: numberedIDs("s", count), Shape: eigenpair.Shape{Height: 6, Width: 6, Channels: 1}}
	var labels []eigenpair.Label
	stream := rand.New(rand.NewPCG(uint64(count), 1))
	for i, id := range images.IDs {
		for pixel := range 36 {
			line := [2]int{pixel / 6, pixel % 6}[i%2]
			images.Pixels = append(images.Pixels, byte(150*(line/2%2)+stream.IntN(100)))
		}
		labels = append(labels, eigenpair.Label{ID: id, Class: [2]string{"across", "down"}[i%2]})
	}
	return images, labels
}

func trained(t testing.TB, data eigenpair.Input, options eigenpair.TrainOptions) *eigenpair.Model {
	t.Helper()
	return must(eigenpair.Train(t.Context(), data, options))(t).Model
}

// oneHot gives each id a category of its own, so that an encoder can represent any function of the ids.
func oneHot(ids []string) *eigenpair.Table {
	table := &eigenpair.Table{IDs: ids, Columns: []eigenpair.Column{{Name: "which", Categories: ids}}}
	for i := range ids {
		table.Values = append(table.Values, float32(i))
	}
	return table
}

func TestTheUnclippedLossLeadsToTheOptimumOfEmbed(t *testing.T) {
	const k = 6
	pairs, _ := communities(24)
	model := trained(t, oneHot(pairs.IDs), eigenpair.TrainOptions{
		Pairs: pairs, K: k, Clip: new(0.0), Augment: "none", Batch: 256, Epochs: 60, LearningRate: 3e-3,
	})
	optimum, w := modelToProbe(t, pairs, eigenpair.EmbedOptions{K: k}).Info(), denseGraph(pairs, 0.1)
	lossOf := func(layer eigenpair.Layer) (loss float64) {
		var inner mat.Dense
		f, weights := exportedMatrix(t, must(model.WithLayer(layer))(t), eigenpair.ExportOptions{}), rowSums(w)
		inner.Mul(f, f.T())
		for x := range weights {
			for y, product := range inner.RawRowView(x) {
				loss += weights[x]*weights[y]*product*product - 2*w.At(x, y)*product
			}
		}
		return loss
	}
	head, ordered := lossOf(eigenpair.LayerHead), lossOf(eigenpair.LayerEigenfunctions)
	t.Logf("the head's loss is %.4f, and the optimum %.4f", head,
		optimum.Loss)
	if !(head < 0.99*optimum.Loss && head >= ordered) {
		t.Errorf("that is not within 1%%, or is below the %.4f of its Ritz step", ordered)
	}
	wantClose(t, "the loss after the Ritz step", []float64{model.Info().Loss}, []float64{ordered}, 1e-4)
	wantClose(t, "Ritz values", model.Info().Eigenvalues, denseSpectrum(t, denseAdjacency(w))[:k], 0.005)
}

func TestTrainingGivesTheSameBytesAtAnyThreadCountAndAcrossABreak(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	images, _ := stripes(33) // one more than a batch
	options := eigenpair.TrainOptions{K: 4, Batch: 32, Epochs: 4}
	unbroken := trained(t, images, options)
	if done := unbroken.Info().Training; done.Steps != 4 || !done.Loss.Known() || !done.Finished {
		t.Errorf("got %+v, want 4 steps and a finite loss", done)
	}

	runtime.GOMAXPROCS(5)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var epochs []int
	options.Checkpoint, options.Resume = filepath.Join(t.TempDir(), "checkpoint"), true
	options.OnEpoch = func(e eigenpair.Epoch, _ int) {
		epochs = append(epochs, e.Number)
		if e.Number == 2 {
			cancel()
		}
	}
	if _, err := eigenpair.Train(ctx, images, options); !errors.Is(err, context.Canceled) {
		t.Fatalf("got the error %v, want an interrupt", err)
	}
	other := *images
	other.Pixels = slices.Concat([]byte{images.Pixels[0] + 1}, images.Pixels[1:])
	_, err := eigenpair.Train(t.Context(), &other, options)
	wantRefusal(t, err, "other data")
	if resumed := trained(t, images, options); !bytes.Equal(bytesOfModel(t, resumed), bytesOfModel(t, unbroken)) ||
		!slices.Equal(epochs, []int{1, 2, 3, 4}) {
		t.Errorf("the resumed model differs, or its epochs were %v", epochs)
	}
}

func TestStartingAgainKeepsTheFurthestCheckpointOfEachRun(t *testing.T) {
	table := mixedTable(8)
	path := filepath.Join(t.TempDir(), "checkpoint")
	start := func(seed uint64, steps int) []byte {
		trained(t, table, eigenpair.TrainOptions{K: 2, Epochs: 20, Seed: seed, MaxSteps: &steps, Checkpoint: path})
		return must(os.ReadFile(path))(t)
	}
	start(0, 3)
	furthest := start(0, 9)
	start(0, 1)
	otherRun := start(1, 2)
	start(0, 2)
	last := start(0, 1)
	for name, want := range map[string][]byte{path: last, path + ".old": furthest, path + ".old2": otherRun} {
		if !bytes.Equal(must(os.ReadFile(name))(t), want) {
			t.Errorf("%s holds another checkpoint", name)
		}
	}
	if names := must(filepath.Glob(path + "*"))(t); len(names) != 3 {
		t.Errorf("got the files %v, want three", names)
	}
}

func TestIdenticalImagesGetACollapseWarning(t *testing.T) {
	images, _ := stripes(64)
	options := eigenpair.TrainOptions{Encoder: eigenpair.MLP, K: 8, Epochs: 5}
	wantNote(t, trained(t, images, options).Info().Notes, "collapse", false)
	images.Pixels = bytes.Repeat(images.Pixels[:36], 64)
	wantNote(t, trained(t, images, options).Info().Notes, "collapse", true)
}

func TestViewsThatShareNothingGetAWarningDuringTraining(t *testing.T) {
	var notes []string
	trained(
		t,
		mixedTable(32),
		eigenpair.TrainOptions{
			K:       8,
			Epochs:  110,
			Augment: "swap=1",
			Note:    func(note string) { notes = append(notes, note) },
		},
	)
	wantNote(t, notes, "weaken `Augment`", true)
}

func TestBadTrainingOptionsAreRefused(t *testing.T) {
	images, _ := stripes(4)
	for words, options := range map[string]eigenpair.TrainOptions{
		"mlp, convnet or resnet18": {Encoder: "vit"},
		"`Batch` is 1":             {Batch: 1},
		"`Clip` is -1":             {Clip: new(-1.0)},
		"`LearningRate` is NaN":    {LearningRate: math.NaN()},
		`"swap" is not`:            {Augment: "swap"},
		"only to `Pairs`":          {Teleport: new(0.1)},
		"no pair joins":            {Pairs: cycleOf(4)},
		"no checkpoint":            {Resume: true},
	} {
		_, err := eigenpair.Train(t.Context(), images, options)
		wantRefusal(t, err, words)
	}
	_, err := eigenpair.Train(t.Context(), mixedTable(4), eigenpair.TrainOptions{Encoder: eigenpair.ConvNet})
	wantRefusal(t, err, "takes images")
	_, err = eigenpair.Train(t.Context(), mixedTable(1), eigenpair.TrainOptions{})
	wantRefusal(t, err, "at least two")
}

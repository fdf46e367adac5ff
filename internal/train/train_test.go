package train

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/eigenpair/eigenpair/internal/nn"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

var smallSpec = nn.Spec{
	Kind:      nn.MLP,
	Height:    1,
	Width:     1,
	Channels:  12,
	Hidden:    []int{20},
	BatchNorm: true,
	Dropout:   0.1,
	Outputs:   6,
}

// smallOptions make 4 epochs of 3 steps from smallSource.
func smallOptions(t *testing.T) Options {
	return Options{
		Recipe: Recipe{
			Optimizer: AdamW,
			Rate:      0.01,
			Decay:     0.05,
			Warmup:    0.2,
			Epochs:    4,
			Batch:     40,
			Clip:      3,
			Seed:      5,
		},
		Checkpoint: filepath.Join(t.TempDir(), "checkpoint"),
	}
}

const smallSource = noisy(130)

// fit trains a new small network, and returns it as a file.
func fit(ctx context.Context, t *testing.T, source Source, o Options) ([]byte, Result, error) {
	t.Helper()
	net := newNetwork(t, smallSpec)
	result, err := Fit(ctx, net, source, o)
	var file bytes.Buffer
	if err := tensorfile.Write(&file, nil, net.Tensors()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes(), result, err
}

func TestResumeGivesTheSameBytes(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, optimizer := range []Optimizer{AdamW, SGD} {
		whole := smallOptions(t)
		whole.Optimizer = optimizer
		want, wanted, err := fit(t.Context(), t, smallSource, whole)
		if err != nil || !wanted.Finished || len(wanted.Epochs) != 4 {
			t.Fatalf("%+v, error %v", wanted, err)
		}
		resume := func(after string, checkpoint string) {
			runtime.GOMAXPROCS(runtime.GOMAXPROCS(0)%3 + 1)
			resuming := Options{Recipe: whole.Recipe, Checkpoint: checkpoint, Resume: true}
			got, result, err := fit(t.Context(), t, smallSource, resuming)
			if err != nil || !bytes.Equal(got, want) || !slices.Equal(result.Epochs, wanted.Epochs) {
				t.Errorf("%s after %s: error %v, same bytes %v, epochs %v", optimizer, after, err,
					bytes.Equal(got, want), result.Epochs)
			}
		}
		resume("a kill", whole.Checkpoint) // which leaves some earlier checkpoint

		o := whole
		o.MaxSteps = 5
		_, result, err := fit(t.Context(), t, smallSource, o)
		if err != nil || result.Finished || result.Epochs[1].Steps != 5 {
			t.Fatalf("%+v, error %v", result, err)
		}
		resume("the limit on steps", o.Checkpoint)

		o = whole
		ctx, cancel := context.WithCancel(t.Context())
		o.OnEpoch = func(e Epoch) {
			if e.Number == 2 {
				cancel()
			}
		}
		if _, _, err := fit(ctx, t, smallSource, o); !errors.Is(err, context.Canceled) || savedStep(t, o) != 6 {
			t.Fatalf("error %v, and step %d saved", err, savedStep(t, o))
		}
		resume("an interrupt", o.Checkpoint)
	}
}

// savedStep resumes a checkpoint without going on, and returns its step.
func savedStep(t *testing.T, o Options) int {
	t.Helper()
	o.Resume = true
	o.MaxSteps = 1
	o.OnEpoch = nil
	_, result, err := fit(t.Context(), t, smallSource, o)
	if err != nil {
		t.Fatal(err)
	}
	return result.Steps
}

func TestResumeRefusesWhatIsNotItsCheckpoint(t *testing.T) {
	o := smallOptions(t)
	o.Resume = true
	if _, _, err := fit(t.Context(), t, smallSource, o); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("no checkpoint: error %v", err)
	}
	model, _, err := fit(t.Context(), t, smallSource, Options{Recipe: o.Recipe, Checkpoint: o.Checkpoint})
	if err != nil {
		t.Fatal(err)
	}
	for want, change := range map[string]func(*nn.Spec, *Options){
		"another encoder":             func(s *nn.Spec, _ *Options) { s.Hidden = []int{21} },
		"other training options":      func(_ *nn.Spec, o *Options) { o.Seed++ },
		"other data or augmentations": func(_ *nn.Spec, o *Options) { o.Data = "other" },
	} {
		spec, o := smallSpec, o
		change(&spec, &o)
		_, err := Fit(t.Context(), newNetwork(t, spec), smallSource, o)
		if mismatch, ok := errors.AsType[*MismatchError](err); !ok || mismatch.What != want {
			t.Errorf("%s: error %v", want, err)
		}
	}
	for _, content := range [][]byte{model, model[:len(model)/2]} {
		if err := os.WriteFile(o.Checkpoint, content, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, _, err := fit(t.Context(), t, smallSource, o); !errors.As(err, new(*tensorfile.FormatError)) {
			t.Errorf("a file of %d bytes: error %v", len(content), err)
		}
	}
}

// spoiled is smallSource with one value replaced at step 7.
type spoiled struct {
	noisy
	value float32
}

func (s spoiled) Views(worker, step, sample int, first, second []float32) {
	s.noisy.Views(worker, step, sample, first, second)
	if step == 7 {
		first[0] = s.value * float32(sample%2)
	}
}

func TestDivergenceKeepsASoundCheckpoint(t *testing.T) {
	for name, c := range map[string]struct {
		source Source
		change func(*Options)
		step   int
	}{
		"AdamW":         {smallSource, func(o *Options) { o.Rate = 1e6 }, 1},
		"SGD":           {smallSource, func(o *Options) { o.Rate, o.Optimizer = 1e6, SGD }, 1},
		"the last step": {smallSource, func(o *Options) { o.Rate, o.MaxSteps = 1e6, 1 }, 1},
		"NaN":           {spoiled{smallSource, float32(math.NaN())}, func(*Options) {}, 7},
		"overflow":      {spoiled{smallSource, 1e30}, func(*Options) {}, 7},
	} {
		o := smallOptions(t)
		c.change(&o)
		_, _, err := fit(t.Context(), t, c.source, o)
		diverged, ok := errors.AsType[*DivergedError](err)
		if !ok || diverged.Step != c.step || diverged.Saved < 0 || diverged.Saved >= c.step {
			t.Fatalf("%s: error %#v", name, err)
		}
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		o.Resume = true
		if _, _, err := fit(ended, t, c.source, o); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: the checkpoint gives error %v", name, err)
		}
	}
}

// watched records the samples of each step.
type watched struct {
	noisy
	lock  sync.Mutex
	steps map[int][]int
}

func (w *watched) Views(worker, step, sample int, first, second []float32) {
	w.noisy.Views(worker, step, sample, first, second)
	w.lock.Lock()
	defer w.lock.Unlock()
	w.steps[step] = append(w.steps[step], sample)
}

func TestBatchesAreWholeAndEverySampleHasItsTurn(t *testing.T) {
	for _, samples := range []int{2, 31, 33, 65} {
		source := &watched{noisy: noisy(samples), steps: map[int][]int{}}
		o := smallOptions(t)
		o.Batch, o.Checkpoint = 32, ""
		_, result, err := fit(t.Context(), t, source, o)
		perEpoch := max(1, samples/32)
		if err != nil || result.Steps != 4*perEpoch {
			t.Fatalf("%d samples: %d steps, error %v", samples, result.Steps, err)
		}
		ever := map[int]bool{}
		for epoch := range 4 {
			seen := map[int]bool{}
			for step := range perEpoch {
				for _, sample := range source.steps[epoch*perEpoch+step] {
					seen[sample], ever[sample] = true, true
				}
			}
			if len(seen) != perEpoch*min(32, samples) {
				t.Errorf("%d samples: %d differ in epoch %d", samples, len(seen), epoch)
			}
		}
		if len(ever) != samples {
			t.Errorf("%d of %d samples were used", len(ever), samples)
		}
	}
	if _, _, err := fit(t.Context(), t, noisy(1), smallOptions(t)); err == nil {
		t.Error("one sample was accepted")
	}
}

// identical is a source of one sample many times over.
type identical struct{ noisy }

func (identical) Views(_, _, _ int, first, second []float32) {
	noisy(0).Views(0, 0, 0, first, second)
	copy(second, first)
}

func TestEpochsShowACollapse(t *testing.T) {
	spec := smallSpec
	spec.Dropout = 0
	last := func(source Source) Epoch {
		result, err := Fit(t.Context(), newNetwork(t, spec), source, Options{Recipe: smallOptions(t).Recipe})
		if err != nil {
			t.Fatal(err)
		}
		return result.Epochs[3]
	}
	e := last(identical{64})
	if !(e.EffectiveRank <= 1.01) || e.Agreement != 0 {
		t.Errorf("identical samples: %+v", e)
	}
	e = last(smallSource)
	if !(e.EffectiveRank >= 4 && e.Agreement >= 0.8) {
		t.Errorf("distinct samples: %+v", e)
	}
}

// testing.AllocsPerRun would use one thread, and so miss the cost of starting goroutines.
func TestASteadyStepAllocatesNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	const warm, counted = 20, 40 // the runtime itself allocates a few goroutines until it has enough to reuse
	var before, after runtime.MemStats
	o := smallOptions(t)
	o.Epochs = 1
	o.Batch = 33
	o.MaxSteps = warm + counted
	o.OnStep = func(p Progress) {
		switch p.Step {
		case warm:
			runtime.ReadMemStats(&before)
		case warm + counted:
			runtime.ReadMemStats(&after)
		}
	}
	net := newNetwork(t, nn.Spec{Kind: nn.ConvNet, Height: 3, Width: 3, Channels: 1, Outputs: 16})
	if _, err := Fit(t.Context(), net, noisy(5000), o); err != nil {
		t.Fatal(err)
	}
	count := after.Mallocs - before.Mallocs
	if count >= counted {
		t.Errorf("%d allocations in %d steps", count, counted)
	}
}

package eigenpair_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
)

// sampleModels returns a small model of each layout, between them with every tensor.
func sampleModels(t testing.TB) map[string]*eigenpair.Model {
	pairs, labels := communities(24)
	groups := topicalGroups(8, 12)
	groups.Kind = eigenpair.KindText
	embed := func(input eigenpair.Input, earlier *eigenpair.Model) *eigenpair.Model {
		return must(eigenpair.Embed(t.Context(), input, eigenpair.EmbedOptions{K: 3, Align: earlier}))(t)
	}
	probed := func(model *eigenpair.Model, labels []eigenpair.Label) *eigenpair.Model {
		return must(model.Probe(t.Context(), labels, eigenpair.ProbeOptions{}))(t).Model
	}
	return map[string]*eigenpair.Model{
		"unweighted": embed(cycleOf(6), nil),
		"aligned":    probed(embed(pairs, embed(cycleOf(24), nil)), labels),
		"text":       probed(embed(groups, nil), parseLabels("g0=a g1=b")),
		"table":      embed(mixedTable(12), nil),
	}
}

func bytesOfModel(t testing.TB, model *eigenpair.Model) []byte {
	path := filepath.Join(t.TempDir(), "model")
	if err := model.Save(path); err != nil {
		t.Fatal(err)
	}
	return must(os.ReadFile(path))(t)
}

func loadBytes(t testing.TB, folder string, file []byte) (*eigenpair.Model, error) {
	path := filepath.Join(folder, "changed")
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	return eigenpair.Load(path)
}

// resealed gives a file of under 4 MiB the checksum of its present bytes.
func resealed(file []byte) []byte {
	body := slices.Clone(file[:max(0, len(file)-4)])
	return binary.LittleEndian.AppendUint32(body, crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli)))
}

func TestALoadedModelEqualsTheSavedOne(t *testing.T) {
	describe := func(m *eigenpair.Model) string {
		return string(must(json.Marshal([]any{m.Info(), m.Columns(), must(m.Export(eigenpair.ExportOptions{}))(t)}))(t))
	}
	for name, model := range sampleModels(t) {
		file, loaded := saveAndLoad(t, model)
		if got, want := describe(loaded), describe(model); got != want {
			t.Errorf("%s: loaded %s, want %s", name, got, want)
		}
		if weighted := bytes.Contains(file,
			[]byte("graph.weights")); weighted != (name == "aligned" || name == "text") {
			t.Errorf("%s: stores weights: %t", name, weighted)
		}
	}
}

func TestAModelHasTheSameBytesAtAnyThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	large, _ := communities(70_002)
	small, _ := communities(3000)
	for name, c := range map[string]struct {
		input eigenpair.Input
		k     int
	}{
		"one panel on all threads": {large, 6}, "a panel for each thread": {small, 40},
		"groups": {topicalGroups(68_000, 6000), 4}, "table": {mixedTable(4500), 3},
	} {
		var first []byte
		for _, threads := range []int{1, 2, 7} {
			runtime.GOMAXPROCS(threads)
			file := bytesOfModel(t, modelToProbe(t, c.input, eigenpair.EmbedOptions{K: c.k, Tolerance: 1e-2, Seed: 3}))
			if first == nil {
				first = file
			} else if !bytes.Equal(file, first) {
				t.Errorf("%s: %d threads give other bytes than 1", name, threads)
			}
		}
	}
}

func TestACutOrFlippedModelIsRefused(t *testing.T) {
	file, folder := bytesOfModel(t, modelToProbe(t, cycleOf(4), plain(2))), t.TempDir()
	for at := 0; at < len(file); at += 13 { // package tensorfile tries every byte
		_, err := loadBytes(t, folder, file[:at])
		wantRefusal(t, err, "model file")
		flipped := slices.Clone(file)
		flipped[at] ^= 1 << (at % 8)
		_, err = loadBytes(t, folder, flipped)
		wantRefusal(t, err, "model file")
	}
}

func TestAModelWithAValidChecksumIsStillChecked(t *testing.T) {
	file := bytesOfModel(t, modelToProbe(t, cycleOf(6), plain(3)))
	for words, change := range map[string][2]string{
		"format 3 by a newer eigenpair": {`"format_version":"2"`, `"format_version":"3"`},
		"not an eigenpair model":        {`"eigenpair"`, `"otherwise"`},
		"info is malformed":             {`\"k\":3`, `\"k\":4`},
		"vectors is malformed":          {`[6,3]`, `[3,6]`},
		`no tensor "weights"`:           {`"weights"`, `"heights"`},
	} {
		_, err := loadBytes(t, t.TempDir(), resealed(bytes.Replace(file, []byte(change[0]), []byte(change[1]), 1)))
		wantRefusal(t, err, words)
	}
}

// FuzzLoad changes a few bytes of a valid model and repairs its checksum. Whatever
// loads must then work, or refuse as bad input.
func FuzzLoad(f *testing.F) {
	var files [][]byte
	models := sampleModels(f)
	for _, name := range slices.Sorted(maps.Keys(models)) {
		files = append(files, bytesOfModel(f, models[name]))
	}
	for _, name := range []string{"features", "forapply", "guarantee", "recommender"} {
		files = append(files, must(os.ReadFile(filepath.Join("testdata", "format2", name+".model")))(f))
	}
	for i := range files {
		for at := 0; at < len(files[i]); at += 131 {
			f.Add(uint8(i), uint16(at), []byte{"9\x00\xff\x7f"[at%4]})
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, at uint16, patch []byte) {
		file, folder := slices.Clone(files[int(which)%len(files)]), t.TempDir()
		copy(file[int(at)%len(file):], patch)
		check := func(_ any, err error) {
			if _, bad := errors.AsType[*eigenpair.InputError](err); err != nil && !bad &&
				!errors.Is(err, eigenpair.ErrNothingKnown) {
				t.Errorf("got %v, want an InputError", err)
			}
		}
		model, err := loadBytes(t, folder, resealed(file))
		check(model, err)
		if err != nil {
			return
		}
		links := []eigenpair.Link{{ID: "1"}, {ID: "g1"}, {ID: "i1"}, {ID: "r1"}, {ID: "a"}}
		check(json.Marshal(model.Info()))
		check(model.Export(eigenpair.ExportOptions{Unit: true}))
		check(model.Similar(t.Context(), nil, eigenpair.SimilarOptions{}))
		check(model.Recommend(t.Context(), nil, eigenpair.RecommendOptions{}))
		check(model.ApplyText("open now"))
		check(model.ApplyRow(map[string]float64{"size": 1}, nil))
		check(model.ApplyItem(links))
		check(model.ApplyGroup(links))
		check(model.ApplyRow(map[string]float64{"x": 1}, map[string]string{"shade": "dark"}))
		check(model.Probe(t.Context(), parseLabels("0=a 1=b g0=a g1=b r0=a r1=b"), eigenpair.ProbeOptions{}))
		check(nil, model.Save(os.DevNull))
	})
}

// The script is the one in docs/model-file.md.
func TestPythonOpensAModel(t *testing.T) {
	python := os.Getenv("EIGENPAIR_PYTHON")
	if python == "" {
		t.Skip("EIGENPAIR_PYTHON does not name a Python with numpy and safetensors")
	}
	_, script, _ := strings.Cut(string(must(os.ReadFile("docs/model-file.md"))(t)), "```python\n")
	script, _, _ = strings.Cut(script, "```")
	for name, model := range sampleModels(t) {
		command := exec.CommandContext(t.Context(), python, "-c",
			script+`print(json.dumps({"IDs": ids, "K": info["k"], "Values": vectors.ravel().tolist()}))`)
		command.Dir, command.Stderr = t.TempDir(), t.Output()
		var got eigenpair.Vectors
		if err := model.Save(filepath.Join(command.Dir, "papers.model")); err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(must(command.Output())(t), &got); err != nil {
			t.Fatal(err)
		}
		want := must(model.Export(eigenpair.ExportOptions{On: eigenpair.SideItems}))(t)
		wantClose(t, name, got.Values, want.Values, 1e-5)
		if fmt.Sprint(got.IDs, got.K) != fmt.Sprint(want.IDs, want.K) {
			t.Errorf("%s: Python read the ids %q and k = %d", name, got.IDs, got.K)
		}
	}
}

package cli_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// writePhotos fills photos/red and photos/blue with images of mixed sizes, a text file and half a JPEG.
func writePhotos(t *testing.T) {
	for i := range 12 {
		class := "photos/" + []string{"red", "blue"}[i%2]
		picture := image.NewRGBA(image.Rect(0, 0, 8+i, 8))
		for at := range 8 * (8 + i) {
			picture.Set(at/8, at%8, color.RGBA{uint8(200 * (1 - i%2)), uint8(at * i), uint8(200 * (i % 2)), 255})
		}
		var whole, half bytes.Buffer
		must(t, png.Encode(&whole, picture))
		must(t, jpeg.Encode(&half, picture, nil))
		must(t, os.MkdirAll(class, 0o750))
		write(t, fmt.Sprintf("%s/%d.png", class, i), whole.String())
		write(t, "photos/half.jpg", half.String()[:half.Len()-40])
	}
	write(t, "photos/notes.txt", "hello")
}

// rowsCSV has times, whose spread is small beside their size, a category and missing cells.
const rowsCSV = `id,time,size,shade
a,1700000000,1,dark
b,1700000128,2,dark
c,1700000512,,dark
x,1700000640,8,pale
y,,9,pale
z,1700001024,7,
`

func TestAFolderOfPhotosFromPreviewToONNX(t *testing.T) {
	inFolder(t, map[string]string{"rows.csv": rowsCSV})
	writePhotos(t)
	exits(t, 0, "train photos --preview views.png")
	if _, err := png.Decode(strings.NewReader(contentOf(t, "views.png"))); err != nil {
		t.Error(err)
	}
	stdout, stderr := exits(t, 0, "train photos -o photos.model -k 4 --epochs 3 --json")
	wantWords(t, stdout, `"steps":3`, `"items":12`, `"loss":`, `"images_per_second":`, `"effective_rank":`)
	beforeTraining, _, found := strings.Cut(stderr, "epoch 1 of 3: loss")
	if !found || !strings.Contains(beforeTraining, "half.jpg") {
		t.Errorf("the broken file is not named before training:\n%s", stderr)
	}
	if strings.Contains(listing(), "checkpoint") {
		t.Errorf("the checkpoint is left: %s", listing())
	}
	for line, words := range map[string]string{
		"probe photos.model photos --layer head --ensemble 2 --data photos": "100.0%",
		"certify photos.model photos --layer head --data photos --json":     `"certified":false`,
		"certify photos.model --report report.html":                         "not a proof",
		"audit photos.model --layer head":                                   "12 vectors of 4 columns",
		"audit --views photos.model photos --layer head":                    "Learned 2 classes",
		"apply photos.model photos/red/0.png -o one.csv":                    "for 1 item",
		"info photos.model":                  "--encoder convnet -k 4 --epochs 3",
		"export photos.model -o photos.onnx": "N × 3 × 8 × 8",
	} {
		stdout, _ := exits(t, 0, line)
		wantWords(t, stdout, words)
	}
	wantWords(t, contentOf(t, "report.html"), "Training curve", "Epoch 3")
	for line, words := range map[string]string{
		"export photos.model --unit -o photos.onnx": "--unit",
		"apply photos.model rows.csv -o out.csv":    "expected images",
		"train rows.csv --preview views.png":        "is a table",
		"train photos":                              "-o",
	} {
		_, stderr := exits(t, 2, line)
		wantWords(t, stderr, words)
	}
}

// The scripts use the files as docs/training.md tells a user to.
const (
	makeImages = `import numpy as np
np.save("images.npy", np.random.default_rng(0).integers(0, 256, (6, 7, 5, 3), dtype=np.uint8))`
	compareWithApply = `import csv, json, numpy as np, onnxruntime
for name in "images", "rows":
    session = onnxruntime.InferenceSession(name + ".onnx")
    if name == "images":
        samples = np.load("images.npy").transpose(0, 3, 1, 2) / 255
    else:
        columns = json.loads(session.get_modelmeta().custom_metadata_map["columns"])
        cell = lambda text, c: np.nan if not text else c["categories"].index(text) if "categories" in c else float(text)
        samples = np.array([[cell(row[c["name"]], c) for c in columns] for row in csv.DictReader(open("rows.csv"))])
    got, want = session.run(None, {"input": samples.astype(np.float32)})[0], np.load(name + "-applied.npy")
    print(np.abs(got - want).max() if got.shape == want.shape and np.ptp(want, axis=0).max() > 0.01 else "nan")`
)

func TestONNXRuntimeGivesTheVectorsOfApply(t *testing.T) {
	python := os.Getenv("EIGENPAIR_PYTHON")
	if python == "" {
		t.Skip("EIGENPAIR_PYTHON does not name a Python with numpy and onnxruntime")
	}
	run := func(script string) string {
		command := exec.CommandContext(t.Context(), python, "-c", script)
		command.Stderr = t.Output()
		output, err := command.Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(output)
	}
	inFolder(t, map[string]string{"rows.csv": rowsCSV})
	run(makeImages)
	for name, c := range map[string][2]string{
		"images": {"images.npy", "backbone"},
		"rows":   {"rows.csv", "eigenfunctions"},
	} {
		exits(t, 0, "train -k 3 --epochs 10 -o model "+c[0])
		exits(t, 0, fmt.Sprintf("export model --layer %s -o %s.onnx", c[1], name))
		exits(t, 0, fmt.Sprintf("apply model %s --layer %s -o %s-applied.npy", c[0], c[1], name))
	}
	var images, rows float64
	if _, err := fmt.Sscan(run(compareWithApply), &images, &rows); err != nil || !(math.Max(images, rows) < 1e-4) {
		t.Errorf("onnxruntime is off by %g on images and %g on rows (%v)", images, rows, err)
	}
}

// savedStep returns that of model.checkpoint, or −1 if there is none.
func savedStep() int {
	file, _ := os.ReadFile("model.checkpoint") // a missing file has no match
	match := regexp.MustCompile(`\\"step\\":(\d+)`).FindSubmatch(file)
	if match == nil {
		return -1
	}
	step, _ := strconv.Atoi(string(match[1])) // it is digits
	return step
}

func TestTrainingResumesAfterAnInterruptAndAKill(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent an interrupt")
	}
	inFolder(t, map[string]string{"rows.csv": rowsCSV})
	const line = "train rows.csv -k 3 --batch 2 --epochs 1000000 --resume -o "
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGHUP, os.Kill} {
		var stderr bytes.Buffer
		training := process(t, line+"model")
		from := savedStep()
		training.Stderr = &stderr
		if err := training.Start(); err != nil {
			t.Fatal(err)
		}
		for deadline := time.Now().Add(time.Minute); savedStep() == from && time.Now().Before(deadline); {
			time.Sleep(2 * time.Millisecond)
		}
		if err := training.Process.Signal(signal); err != nil || training.Wait() == nil || savedStep() <= from {
			t.Fatalf("%v: got %v and a checkpoint of step %d (%v)\n%s", signal, training.ProcessState, savedStep(), err,
				&stderr)
		}
		if signal != os.Kill {
			wantWords(t, stderr.String(), "--resume goes on")
		}
	}
	stop := fmt.Sprint(" --max-steps ", savedStep()+4)
	exits(t, 0, line+"model"+stop)
	exits(t, 0, line+"unbroken"+stop)
	if contentOf(t, "model") != contentOf(t, "unbroken") {
		t.Error("the resumed model differs")
	}
	_, stderr := exits(t, 2, line+"model --seed 1")
	wantWords(t, stderr, "other training options")
}

func TestAHugeLearningRateStopsAndKeepsACheckpoint(t *testing.T) {
	inFolder(t, map[string]string{"rows.csv": rowsCSV})
	exits(t, 0, "embed triangles.tsv -o model")
	earlier := contentOf(t, "model")
	_, stderr := exits(t, 1, "train rows.csv --learning-rate 1e6 -o model")
	wantWords(t, stderr, "diverged", "--learning-rate", "model.checkpoint")
	if savedStep() < 0 || contentOf(t, "model") != earlier {
		t.Errorf("want a checkpoint and the earlier model, and got the files %s", listing())
	}
}

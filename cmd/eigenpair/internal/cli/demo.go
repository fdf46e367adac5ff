package cli

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/csv"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/internal/atomicfile"
	"github.com/eigenpair/eigenpair/internal/random"
)

// digits holds the rows id, x0 … x63, label. They are the test part of "Optical Recognition
// of Handwritten Digits" (E. Alpaydin and C. Kaynak, 1998; UCI Machine Learning Repository;
// CC BY 4.0), by way of scikit-learn.
//
//go:embed digits.csv.gz
var digits []byte

const demoLabelsPerClass = 10

type demoCommand struct {
	Output string `short:"o" default:"eigenpair-demo" placeholder:"FOLDER" predictor:"file" file:"folder"`
	demoServeFlags
}

func (demoCommand) flagHelp() flagHelp {
	return flagHelp{
		"output": "Where to leave the files (default: eigenpair-demo).",
	}
}

func (demoCommand) Help() string {
	return examples("eigenpair demo -o tour", "eigenpair demo --serve")
}

func (d *demoCommand) Run(c *console) error {
	listener, err := d.listen()
	if err != nil {
		return err
	}
	if err := d.writeInputs(c); err != nil {
		return err
	}
	c.Quiet = true // these files hold no surprises
	result, err := d.runSteps(c)
	if err != nil {
		return err
	}
	if listener != nil {
		return d.serve(c, listener, result)
	}
	return c.show(result, func(p *page) { d.describe(p, result, c.Seed) })
}

func (d *demoCommand) runSteps(c *console) (result *reply.Demo, err error) {
	result = &reply.Demo{Folder: d.Output}
	model := d.path("digits.model")
	embed := embedCommand{File: d.path("digits.csv"), Output: model, kindFlag: kindFlag{eigenpair.KindTable}}
	if result.Embed, err = embed.embed(c); err != nil {
		return nil, err
	}
	probe := probeCommand{
		Model:       model,
		Labels:      d.path("train.csv"),
		Test:        d.path("test.csv"),
		Predictions: d.path("predictions.csv"),
	}
	if result.Probe, err = probe.probe(c); err != nil {
		return nil, err
	}
	certify := certifyCommand{Model: model, Labels: d.path("labels.csv")}
	certify.Report = d.path("report.html")
	if result.Certify, err = certify.certify(c); err != nil {
		return nil, err
	}
	return result, d.label(c, result)
}

func (d *demoCommand) describe(p *page, result *reply.Demo, seed uint64) {
	step := func(title, command string) {
		p.line("")
		p.line("%s", title)
		p.line("$ eigenpair %s%s", command, onlyIf(seed != 0, " --seed "+strconv.FormatUint(seed, 10)))
	}
	p.line("Handwritten digits of 8×8 pixels (Alpaydin and Kaynak, 1998). To repeat a step, run its")
	p.line("command in the folder %s.", d.Output)
	step("1. Embed, without labels: images that look alike go together.", "embed digits.csv --as table -o digits.model")
	describeModel(p, result.Embed.Info)
	step("2. Learn from ten labels a digit.",
		"probe digits.model train.csv --test test.csv --predictions predictions.csv")
	describeProbe(p, result.Probe, "")
	step("3. With every label, bound how wrong the best classifier can be.",
		"certify digits.model labels.csv --report report.html")
	describeCertificate(p, result.Certify)
	p.line("")
	p.paragraph(result.Certify.Advice)
	p.line("Open %s for the pictures.", d.path("report.html"))
	describeLabelling(p, result, step)
}

func (d *demoCommand) path(name string) string { return filepath.Join(d.Output, name) }

// writeInputs makes the folder and its tables, once it is sure that the demo replaces only an earlier demo's files.
func (d *demoCommand) writeInputs(c *console) error {
	inputs, err := demoInputs(c.Seed)
	if err != nil {
		return err
	}
	earlier, err := demoInputs(earlierInfo(d.path("digits.model")).Seed)
	if err != nil {
		return err
	}
	outputs := []output{
		{path: d.path("digits.model"), format: modelFormat},
		{path: d.path("predictions.csv"), format: tableFormat},
		{path: d.path("report.html"), format: reportFormat},
	}
	outputs = append(outputs, d.labellingOutputs(inputs["labels.csv"])...)
	var writes []atomicfile.File
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		isUnchanged := func(file *os.File) bool {
			content, err := io.ReadAll(io.LimitReader(file, 1<<20))
			return err == nil && (bytes.Equal(content, inputs[name]) || bytes.Equal(content, earlier[name]))
		}
		table := &format{name: "a table", differs: unless(isUnchanged, "as the demo wrote it")}
		outputs = append(outputs, output{path: d.path(name), format: table})
		writes = append(writes, atomicfile.File{Path: d.path(name), Fill: func(w io.Writer) error {
			_, err := w.Write(inputs[name])
			return err
		}})
	}
	if err := os.MkdirAll(d.Output, 0o777); err != nil {
		return usage("%w", err)
	}
	if err := c.checkOutputs(outputs, nil); err != nil {
		return err
	}
	return atomicfile.WriteAll(writes...)
}

// demoInputs returns, by name, the table and its labels: all, a random few of each class, and the rest.
func demoInputs(seed uint64) (map[string][]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(digits))
	if err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(unzipped).ReadAll()
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	add := func(name string, cells ...string) {
		files[name] = append(files[name], strings.Join(cells, ",")+"\n"...)
	}
	last := len(rows[0]) - 1
	for _, row := range rows {
		add("digits.csv", row[:last]...)
		add("labels.csv", row[0], row[last])
	}
	header := rows[0]
	rows = rows[1:]
	add("train.csv", header[0], header[last])
	add("test.csv", header[0], header[last])
	seen := map[string]int{}
	for _, i := range random.NewKey(seed, "demo").Stream().Perm(len(rows)) {
		id := rows[i][0]
		label := rows[i][last]
		seen[label]++
		if seen[label] <= demoLabelsPerClass {
			add("train.csv", id, label)
		} else {
			add("test.csv", id, label)
		}
	}
	return files, nil
}

package cli

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/sheet"
)

// digits holds the rows id, x0 … x63, label. They are the test part of "Optical Recognition
// of Handwritten Digits" (E. Alpaydin and C. Kaynak, 1998; UCI Machine Learning Repository;
// CC BY 4.0), by way of scikit-learn.
//
//go:embed digits.csv.gz
var digits []byte

const demoLabelsPerClass = 10

type demoCommand struct {
	Output string `short:"o" default:"eigenpair-demo" placeholder:"FOLDER" predictor:"file" help:"Where to leave the files (default: eigenpair-demo)."`
}

func (demoCommand) Help() string { return "Example:\n\n\teigenpair demo -o tour" }

func (d *demoCommand) Run(c *console) error {
	if err := d.makeFolder(); err != nil {
		return err
	}
	if err := d.writeInputs(c); err != nil {
		return err
	}
	c.Quiet = true // these files hold no surprises
	embed := embedCommand{File: d.path("digits.csv"), Output: d.path("digits.model"), kindFlag: kindFlag{eigenpair.KindTable}}
	embedded, err := embed.embed(c)
	if err != nil {
		return err
	}
	probe := probeCommand{Model: embed.Output, Labels: d.path("train.csv"), Test: d.path("test.csv"), Predictions: d.path("predictions.csv")}
	probed, err := probe.probe(c)
	if err != nil {
		return err
	}
	certify := certifyCommand{Model: embed.Output, Labels: d.path("labels.csv"), Report: d.path("report.html")}
	certificate, err := certify.certify(c)
	if err != nil {
		return err
	}
	return c.show(map[string]any{"folder": d.Output, "embed": embedded, "probe": probed, "certify": certificate}, func(p *page) {
		step := func(title string, words ...string) {
			if c.Seed != 0 {
				words = append(words, "--seed", strconv.FormatUint(c.Seed, 10))
			}
			p.line("")
			p.line("%s", title)
			p.line("$ eigenpair %s", strings.Join(words, " "))
		}
		p.line("Handwritten digits of 8×8 pixels (Alpaydin and Kaynak, 1998). To repeat a step, run its")
		p.line("command in the folder %s.", d.Output)
		step("1. Embed, without labels: images that look alike go together.", "embed digits.csv --as table -o digits.model")
		describeModel(p, embedded.Info)
		step("2. Learn from ten labels a digit.", "probe digits.model train.csv --test test.csv --predictions predictions.csv")
		describeProbe(p, probed, "")
		step("3. With every label, bound how wrong the best classifier can be.", "certify digits.model labels.csv --report report.html")
		describeCertificate(p, certificate)
		p.line("")
		p.paragraph(certificate.Advice)
		p.line("Open %s for the pictures.", certify.Report)
	})
}

func (d *demoCommand) path(name string) string { return filepath.Join(d.Output, name) }

// makeFolder refuses a folder in which the demo would replace files that are not an earlier demo's.
func (d *demoCommand) makeFolder() error {
	exists := func(name string) bool {
		_, err := os.Stat(d.path(name))
		return err == nil
	}
	names := []string{"digits.csv", "labels.csv", "train.csv", "test.csv", "predictions.csv", "report.html"}
	if taken := slices.IndexFunc(names, exists); taken >= 0 && !exists("digits.model") {
		return usage("the demo would replace %s: choose another folder with -o", d.path(names[taken]))
	}
	if err := os.MkdirAll(d.Output, 0o777); err != nil {
		return usage("%v", err)
	}
	return nil
}

// writeInputs writes the table, and its labels: all, a random few of each class, and the rest.
func (d *demoCommand) writeInputs(c *console) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(digits))
	if err != nil {
		return err
	}
	rows, err := csv.NewReader(unzipped).ReadAll()
	if err != nil {
		return err
	}
	files := map[string][][]string{}
	for _, row := range rows {
		files["digits.csv"] = append(files["digits.csv"], row[:len(row)-1])
		files["labels.csv"] = append(files["labels.csv"], []string{row[0], row[len(row)-1]})
	}
	header, labels, seen := files["labels.csv"][0], files["labels.csv"][1:], map[string]int{}
	files["train.csv"], files["test.csv"] = [][]string{header}, [][]string{header}
	for _, i := range random.NewKey(c.Seed, "demo").Stream().Perm(len(labels)) {
		name := "test.csv"
		if seen[labels[i][1]]++; seen[labels[i][1]] <= demoLabelsPerClass {
			name = "train.csv"
		}
		files[name] = append(files[name], labels[i])
	}
	for name, rows := range files {
		err := c.writeTable(d.path(name), func(w *sheet.Writer) {
			for _, row := range rows {
				w.Row(row...)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

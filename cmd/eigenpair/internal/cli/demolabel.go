package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/sheet"
)

const (
	demoRound    = 40
	demoMaxError = 0.03
)

// labellingOutputs lists the files of the demo's last steps, given its table of all labels.
func (d *demoCommand) labellingOutputs(allLabels []byte) []output {
	trueLines := strings.Split(string(allLabels), "\n")
	isFalse := func(line string) bool { return !slices.Contains(trueLines, line) }
	holdsTrueLabels := func(file *os.File) bool {
		content, err := io.ReadAll(io.LimitReader(file, 1<<20))
		return err == nil && !slices.ContainsFunc(strings.Split(string(content), "\n"), isFalse)
	}
	answers := &format{name: "a table", differs: unless(holdsTrueLabels, "as the demo wrote it")}
	return []output{
		{path: d.path("next.csv"), format: toLabelFormat},
		{path: d.path("taught.csv"), format: answers},
		{path: d.path("to-check.csv"), format: toLabelFormat},
		{path: d.path("check.csv"), format: answers},
		{path: d.path("accepted.csv"), format: tableFormat},
	}
}

// label goes from the first labels to a guarantee. It answers from the true labels, where a person would look.
func (d *demoCommand) label(c *console, result *reply.Demo) error {
	model := d.path("digits.model")
	given, err := dataset.ReadLabels(c.ctx, d.path("train.csv"), dataset.Options{})
	if err != nil {
		return err
	}
	hard := suggestCommand{Model: model, Labels: d.path("train.csv"), N: new(demoRound), Output: d.path("next.csv")}
	if result.Suggest, err = hard.suggest(c); err != nil {
		return err
	}
	if err := d.answer(c, "taught.csv", given, result.Suggest.IDs); err != nil {
		return err
	}
	check := suggestCommand{Model: model, Labels: d.path("taught.csv"), Random: true, Output: d.path("to-check.csv")}
	if result.Check, err = check.suggest(c); err != nil {
		return err
	}
	if err := d.answer(c, "check.csv", nil, result.Check.IDs); err != nil {
		return err
	}
	probe := probeCommand{
		Model:          model,
		Labels:         d.path("taught.csv"),
		Test:           d.path("check.csv"),
		Predictions:    d.path("accepted.csv"),
		guaranteeFlags: guaranteeFlags{MaxError: new(demoMaxError)},
	}
	probed, err := probe.probe(c)
	if err == nil {
		result.Guarantee = probed.Guarantee
	}
	return err
}

// answer writes some labels, and then the true ones of some ids.
func (d *demoCommand) answer(c *console, name string, first []eigenpair.Label, ids []string) error {
	all, err := dataset.ReadLabels(c.ctx, d.path("labels.csv"), dataset.Options{})
	if err != nil {
		return err
	}
	truth := map[string]string{}
	for _, label := range all {
		truth[label.ID] = label.Class
	}
	return c.writeTable(d.path(name), toLabelColumns, func(w *sheet.Writer) {
		for _, label := range first {
			w.Row(label.ID, label.Class)
		}
		for _, id := range ids {
			w.Row(id, truth[id])
		}
	})
}

func describeLabelling(p *page, result *reply.Demo, step func(title, command string)) {
	step("4. Without every label, ask which ones would teach most.",
		fmt.Sprintf("suggest digits.model train.csv -n %d -o next.csv", demoRound))
	describeSuggestions(p, result.Suggest.Suggestions, "next.csv")
	p.line("You would fill them in. The demo looks them up, and taught.csv has all the labels so far.")
	step("5. Draw a check sample, from which nothing is learned.",
		"suggest digits.model taught.csv --random -o to-check.csv")
	describeSuggestions(p, result.Check.Suggestions, "to-check.csv")
	p.line("The demo's answers are in check.csv.")
	step("6. Accept the predictions whose error can be promised.",
		fmt.Sprintf("probe digits.model taught.csv --test check.csv --max-error %g --predictions accepted.csv",
			demoMaxError))
	describeGuarantee(p, result.Guarantee, eigenpair.SideItems)
}

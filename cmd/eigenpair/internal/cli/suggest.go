package cli

import (
	"encoding/csv"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/sheet"
	"github.com/eigenpair/eigenpair/internal/words"
)

type suggestCommand struct {
	Model      string `arg:"" predictor:"file" file:"in"`
	Labels     string `arg:"" optional:"" predictor:"file" file:"in"`
	N          *int   `short:"n" name:"count" placeholder:"N"`
	Random     bool
	MultiLabel bool
	Output     string `short:"o" required:"" placeholder:"FILE" predictor:"file" file:"to-label"`
	captionFlag
	sideFlag
	layerFlag
	dataFlags
	labelFlags
}

func (suggestCommand) flagHelp() flagHelp {
	return flagHelp{
		"model":       "A model file.",
		"labels":      "The labels so far, if there are any.",
		"count":       "How many things to label (default: 20, or 400 with --random).",
		"random":      "Draw a check sample for probe --test: uniformly from the unlabelled things.",
		"multi-label": "Let an id have several classes.",
		"output":      "Write id,label as CSV, with the labels left for you to fill in.",
	}
}

func (suggestCommand) Help() string {
	return examples(
		"eigenpair suggest sms.model --data messages.txt -o labels.csv",
		"eigenpair suggest sms.model labels.csv --data messages.txt -o next.csv",
		"eigenpair suggest sms.model labels.csv --random -n 400 -o check.csv",
	)
}

func (s *suggestCommand) Run(c *console) error {
	result, err := s.suggest(c)
	if err != nil {
		return err
	}
	return c.show(result, func(p *page) { s.describe(p, result.Suggestions) })
}

func (s *suggestCommand) suggest(c *console) (*reply.Suggest, error) {
	options := eigenpair.SuggestOptions{
		Random:     s.Random,
		On:         s.On,
		MultiLabel: s.MultiLabel,
		Seed:       c.Seed,
		Progress:   c.progress,
	}
	if err := positive("-n", s.N, &options.N); err != nil {
		return nil, err
	}
	if s.Labels+s.Data == "" {
		if err := s.refuseUnread(); err != nil {
			return nil, err
		}
	}
	model, err := s.load(s.Model)
	if err != nil {
		return nil, err
	}
	forLabels := s.dataFlags
	if s.Data != "" {
		forLabels = s.forOtherFiles()
	}
	s.multiple, s.model = s.MultiLabel, model
	labels, err := s.labels(c, s.Labels, forLabels)
	if err != nil {
		return nil, err
	}
	result, err := model.Suggest(c.ctx, labels, options)
	if err != nil {
		return nil, err
	}
	c.notes(result.Notes...)
	captions, err := s.captions(c, model, result.On, s.dataFlags)
	if err != nil {
		return nil, err
	}
	return &reply.Suggest{Suggestions: result, Output: s.Output}, s.write(c, result.IDs, captions)
}

var toLabelColumns = []string{"id", "label"}

// reservedName matches the names that mean something else when a file of labels is read back.
var reservedName = regexp.MustCompile(`(?i)^\s*(id|label\W*_?\d*|confidence|checked|labelled)\s*$`)

func (s *suggestCommand) write(c *console, ids []string, captions *dataset.Captions) error {
	if captions == nil {
		captions = &dataset.Captions{}
	}
	columns := slices.Clone(toLabelColumns)
	for _, name := range captions.Names {
		columns = append(columns, onlyIf(reservedName.MatchString(name), "original ")+name)
	}
	if err := s.refuseOtherColumns(columns); err != nil {
		return err
	}
	return c.writeTable(s.Output, columns, func(w *sheet.Writer) {
		for _, id := range ids {
			row := make([]string, len(columns))
			row[0] = id
			copy(row[len(toLabelColumns):], captions.Cells[id])
			w.Row(row...)
		}
	})
}

func (s *suggestCommand) describe(p *page, r *eigenpair.Suggestions) {
	describeSuggestions(p, r, s.Output)
	switch {
	case r.Random:
		p.line("Fill in every label. Then give the file to probe as --test, with --max-error or --min-recall.")
	case s.Labels == "":
		p.line("Fill in their labels. Then give the file to suggest, for the next round.")
	default:
		p.line("Fill in their labels, and add the rows to %s.", s.Labels)
	}
}

func describeSuggestions(p *page, r *eigenpair.Suggestions, path string) {
	how := "those that would teach most"
	if r.Random {
		how = "a check sample, drawn at random"
	}
	p.line("Wrote %s of the %s to %s: %s.",
		words.Count(len(r.IDs)), words.Counted(r.Unlabelled, "unlabelled ids"), path, how)
}

// toLabelFormat is a table that a person is to fill in. It may replace only one that nobody has started on.
var toLabelFormat = &format{name: "a table", differs: findAnswers, streams: true}

// toLabelRows reads a table as suggest writes it.
func toLabelRows(file *os.File) *csv.Reader {
	rows := csv.NewReader(file)
	if extension(file.Name()) == ".tsv" {
		rows.Comma = '\t'
	}
	return rows
}

func findAnswers(file *os.File) string {
	const other = "is not an empty table from suggest"
	rows := toLabelRows(file)
	header, err := rows.Read()
	if err != nil || len(header) < len(toLabelColumns) || !slices.Equal(header[:len(toLabelColumns)], toLabelColumns) {
		return other
	}
	for {
		switch row, err := rows.Read(); {
		case errors.Is(err, io.EOF):
			return ""
		case err != nil:
			return other
		case row[1] != "":
			return "holds answers"
		}
	}
}

// refuseOtherColumns keeps an earlier table that has a column which the new one lacks. It may be a person's.
func (s *suggestCommand) refuseOtherColumns(columns []string) error {
	if status, err := os.Stat(s.Output); err != nil || !status.Mode().IsRegular() || isStandardOutput(s.Output) {
		return nil //nolint:nilerr // nothing is there to lose
	}
	file, err := os.Open(s.Output)
	if err != nil {
		return usage("%w", err)
	}
	defer file.Close()                    //nolint:errcheck // it was only read
	header, _ := toLabelRows(file).Read() // findAnswers has refused what cannot be read
	for _, name := range header {
		if !slices.Contains(columns, sheet.Restore(name)) {
			return usage("%s has the column %q, and writing to it would lose that: choose another name, "+
				"or remove it first", s.Output, name)
		}
	}
	return nil
}

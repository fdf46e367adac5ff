package dataset

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/sheet"
)

var questionNames = []string{"question", "first", "second", "answer"}

// WriteQuestions writes a CSV file for a person to fill in, with the columns
// question, first, second and answer. The path "-" is standard output.
func WriteQuestions(path string, questions []eigenpair.Question) error {
	answers := map[eigenpair.Answer]string{eigenpair.Same: "same", eigenpair.Different: "different"}
	return writeFile(path, func(w io.Writer) error {
		rows := sheet.NewWriter(w, ',')
		rows.Row(questionNames...)
		for _, q := range questions {
			rows.Row(q.Tag, q.First, q.Second, answers[q.Answer])
		}
		return rows.Flush()
	})
}

// ReadQuestions reads back the file of [WriteQuestions]. An answer is same or
// different, yes or no, y or n, s or d, 1 or 0, or true or false, in any letter case,
// or else empty. Columns may have been moved or added.
func ReadQuestions(ctx context.Context, path string, opts Options) ([]eigenpair.Question, error) {
	return read(ctx, path, opts, grid.ForQuestions, readQuestions)
}

func readQuestions(g *grid.Grid) ([]eigenpair.Question, error) {
	if g.Names == nil && g.Width <= len(questionNames) {
		g.SetNames(questionNames)
	}
	expected := "a file of questions has the columns " + strings.Join(questionNames, ", ")
	columns, err := g.Resolve(expected, questionNames...)
	if err != nil {
		return nil, err
	}
	g.Assume("answers in %s", g.Describe(columns[3]))
	g.Width = 0 // an editor may drop the empty cells that end a row

	var questions []eigenpair.Question
	err = g.Each(func() error {
		var cells [4]string
		for i, column := range columns {
			if column < g.Len() {
				cells[i] = strings.Clone(g.Text(column))
			}
			if cells[i] == "" && i < 3 {
				return g.Faultf("%s is empty", g.Describe(column))
			}
		}
		answer, err := parseAnswer(cells[3])
		if err != nil {
			return g.Faultf("%w", err)
		}
		question := eigenpair.Question{Tag: cells[0], First: cells[1], Second: cells[2], Answer: answer}
		questions = append(questions, question)
		return nil
	})
	return questions, err
}

func parseAnswer(cell string) (eigenpair.Answer, error) {
	switch strings.ToLower(cell) {
	case "":
		return eigenpair.Unanswered, nil
	case "same", "s", "yes", "y", "true", "1", "1.0":
		return eigenpair.Same, nil
	case "different", "d", "no", "n", "false", "0", "0.0":
		return eigenpair.Different, nil
	}
	return 0, fmt.Errorf("the answer %s is neither same nor different; write one, or yes or no, or leave it empty",
		grid.Quote(cell))
}

package reply

import (
	"strconv"

	"github.com/eigenpair/eigenpair"
)

// Suggest names the things to label, and the file that lists them.
type Suggest struct {
	*eigenpair.Suggestions
	Output string `json:"output"`
}

// PredictionTable returns the columns of a probe's table of predictions, and the cells of a row.
// A queue is for a probe that has a positive class.
func PredictionTable(
	r *eigenpair.ProbeResult, queue bool,
) (columns []string, cells func(eigenpair.Prediction) []string) {
	columns = []string{"id", "label", "confidence"}
	if queue {
		columns = append(columns, "score", "labelled")
	}
	if r.Guarantee != nil {
		columns = append(columns, "accepted")
	}
	number := func(value float64) string { return strconv.FormatFloat(value, 'g', -1, 32) }
	return columns, func(p eigenpair.Prediction) []string {
		row := []string{p.ID, p.Label, number(float64(p.Confidence))}
		if queue {
			row = append(row, number(float64(p.Score)), strconv.FormatBool(p.Labelled))
		}
		if r.Guarantee != nil {
			row = append(row, strconv.FormatBool(p.Accepted))
		}
		return row
	}
}

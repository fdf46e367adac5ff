package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
)

func TestEncoderPages(t *testing.T) {
	table := &eigenpair.Table{Columns: []eigenpair.Column{{Name: "x"}, {Name: "y"}}}
	var labels []eigenpair.Label
	for i := range 60 {
		table.IDs = append(table.IDs, fmt.Sprint(markupName(i), i))
		table.Values = append(table.Values, float32(i%2*50+i%7), float32(i%2*50+i%5))
		labels = append(labels, eigenpair.Label{ID: table.IDs[i], Class: markupName(i % 2)})
	}
	trained := must(eigenpair.Train(t.Context(), table, eigenpair.TrainOptions{K: 4, Epochs: 12})).Model
	model := must(trained.WithLayer(eigenpair.LayerHead))
	for phrase, labels := range map[string][]eigenpair.Label{
		"Held-out error 0.0%": labels, "What the encoder learned": nil, "No class has two labels": labels[:2],
	} {
		c := must(model.Certify(t.Context(), labels, eigenpair.CertifyOptions{}))
		page := certificatePage(t, c)
		checkPrintable(t, page)
		checkSays(t, page, phrase, "Not certified", "Training curve", "Epoch 12: ", "Ritz spectrum")
		if strings.Contains(page, "<b>bold") || strings.Contains(page, "proved") {
			t.Errorf("%s: the page has a name's markup, or claims a proof", phrase)
		}
		c.Training.Curve = nil
		if strings.Contains(certificatePage(t, c), "Training curve") {
			t.Error("an untrained encoder has a training curve")
		}
	}
}

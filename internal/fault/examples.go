package fault

import (
	"fmt"
	"strings"
)

// ShownExamples is the most ids that a message lists.
const ShownExamples = 5

// Examples quotes the first few ids, for a message.
func Examples(ids []string) string {
	var shown []string
	for _, id := range ids[:min(ShownExamples, len(ids))] {
		shown = append(shown, fmt.Sprintf("%.60q", id))
	}
	if len(ids) > ShownExamples {
		shown = append(shown, "…")
	}
	return strings.Join(shown, ", ")
}

package eigenpair

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/modelfile"
)

// A wordRule is a version of how a message's words become items. A model keeps the one that it was
// made with, so that it places new messages as it did when it was saved.
type wordRule int

const (
	// wholeWords takes each word as it is.
	wholeWords wordRule = iota + 1
	// unspacedTrigrams also cuts the phrases of scripts that have no spaces.
	unspacedTrigrams
)

// items returns those that one word gives.
func (r wordRule) items(word string) []string {
	if r == wholeWords || !ident.HasUnspaced(word) {
		return []string{word}
	}
	return ident.Trigrams(word)
}

// apply returns messages with each word replaced by its items.
func (r wordRule) apply(text *Groups) *Groups {
	if r == wholeWords || !slices.ContainsFunc(text.ItemIDs, ident.HasUnspaced) {
		return text
	}
	var vocabulary ident.Table
	itemsOf := make([][]int32, len(text.ItemIDs))
	for i, word := range text.ItemIDs {
		itemsOf[i] = vocabulary.AddAll(nil, r.items(word))
	}
	cut := &Groups{Kind: text.Kind, GroupIDs: text.GroupIDs, ItemIDs: vocabulary.IDs()}
	for i, word := range text.Item {
		for _, item := range itemsOf[word] {
			cut.Group = append(cut.Group, text.Group[i])
			cut.Item = append(cut.Item, item)
			if text.Weights != nil {
				cut.Weights = append(cut.Weights, text.Weights[i])
			}
		}
	}
	return cut
}

func (r wordRule) save(w *modelfile.Writer) { w.JSON(modelfile.WordRuleKey, r) }

func loadWordRule(r *modelfile.Reader) (rule wordRule) {
	r.JSON(modelfile.WordRuleKey, &rule)
	if rule < wholeWords || rule > unspacedTrigrams {
		r.Fail("its words were split by rule %d of a newer eigenpair, which this one lacks", rule)
	}
	return rule
}

package ident

import (
	"strings"
	"unicode"
)

// isUnspaced reports whether a character is of a script that marks no boundaries between words.
func isUnspaced(r rune) bool {
	return r >= 0x0e00 && unicode.In(r, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// HasUnspaced reports whether one of the results of [Words] may be a whole phrase.
func HasUnspaced(word string) bool { return strings.ContainsFunc(word, isUnspaced) }

// Trigrams cuts one of the results of [Words] into the features that stand for its words. A run of
// Thai, Lao, Khmer or Myanmar gives every three consecutive characters. Any other run stays whole.
func Trigrams(word string) (features []string) {
	const length = 3
	for runes := []rune(word); len(runes) > 0; {
		unspaced := isUnspaced(runes[0])
		end := 1
		for end < len(runes) && isUnspaced(runes[end]) == unspaced {
			end++
		}
		width := end
		if unspaced {
			width = min(length, end)
		}
		for first := 0; first+width <= end; first++ {
			features = append(features, string(runes[first:first+width]))
		}
		runes = runes[end:]
	}
	return features
}

// Package ident spells ids and words one way, and numbers them.
package ident

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Clean returns id trimmed and in Unicode NFC.
func Clean(id string) string {
	var bits byte
	for i := range len(id) {
		bits |= id[i]
	}
	if bits >= utf8.RuneSelf {
		return norm.NFC.String(strings.TrimSpace(id))
	}
	return strings.TrimSpace(id)
}

// Words returns the words of a message, in lower case and NFC, repeats included.
// A word is a run of letters and digits with their marks, and may hold apostrophes
// ("don't"). Han and Hiragana are written without spaces, so each of their
// characters is a word.
func Words(message string) []string {
	message = strings.ReplaceAll(Clean(strings.ToLower(message)), "’", "'")
	var words []string
	for {
		start := strings.IndexFunc(message, isAlphanumeric)
		if start < 0 {
			return words
		}
		end := start + wordLength(message[start:])
		words = append(words, message[start:end])
		message = message[end:]
	}
}

// wordLength returns the number of bytes in the word that text starts with.
func wordLength(text string) int {
	first, end := utf8.DecodeRuneInString(text)
	if standsAlone(first) {
		return end
	}
	for at := end; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		switch {
		case isAlphanumeric(r) && !standsAlone(r), unicode.IsMark(r) && at == end:
			end = at + size
		case r != '\'' || at > end:
			return end
		}
		at += size
	}
	return end
}

func isAlphanumeric(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsNumber(r)
}

func standsAlone(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana)
}

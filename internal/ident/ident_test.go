package ident

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestClean(t *testing.T) {
	for id, want := range map[string]string{
		" 007\t": "007", "New  York": "New  York", "The\u0301\u00a0": "Thé", "ﬁ": "ﬁ", "": "",
	} {
		if got := Clean(id); got != want {
			t.Errorf("Clean(%q) = %q, want %q", id, got, want)
		}
	}
}

func TestWords(t *testing.T) {
	for message, want := range map[string]string{
		"Hello,world... HELLO!":   "hello world hello",
		"Don’t 'quote' rock''n'":  "don't quote rock n",
		"CAFE\u0301 à 2x £1.50":   "café à 2x 1 50",
		"नमस्ते दुनिया":           "नमस्ते दुनिया",
		"我爱Go言語のテスト":              "我 爱 go 言 語 の テスト",
		":-) \u0301 \U0001F600 _": "",
	} {
		if got := strings.Join(Words(message), " "); got != want {
			t.Errorf("Words(%q) = %q, want %q", message, got, want)
		}
	}
}

// checkTable compares a Table with a map.
func checkTable(t *testing.T, ids []string) {
	var (
		wantNumbers []int32
		wantIDs     []string
		single      Table
		batched     Table
	)
	known := map[string]int32{}
	for _, id := range ids {
		number, seen := known[id]
		if !seen {
			number = int32(len(known))
			known[id], wantIDs = number, append(wantIDs, id)
		}
		if single.Has(id) != seen || single.Add(id) != number {
			t.Fatalf("%q is not number %d", id, number)
		}
		wantNumbers = append(wantNumbers, number)
	}
	numbers := batched.AddAll(nil, ids)
	if !slices.Equal(numbers, wantNumbers) || !slices.Equal(batched.IDs(), wantIDs) || batched.Len() != len(wantIDs) {
		t.Error("AddAll disagrees with Add")
	}
}

func TestTable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	ids := make([]string, 100_000)
	for i := range ids {
		ids[i] = strings.Repeat("x", random.IntN(20)) + strconv.Itoa(random.IntN(2000))
	}
	checkTable(t, ids)
}

func FuzzTable(f *testing.F) {
	f.Add("a,,b,a,\x00,,a\x00,a long id of many bytes,a long id of many bytes")
	f.Fuzz(func(t *testing.T, list string) { checkTable(t, strings.Split(list, ",")) })
}

func FuzzWords(f *testing.F) {
	f.Add("Don't, İstanbul 漢字\xff")
	f.Fuzz(func(t *testing.T, message string) {
		for _, word := range Words(message) {
			if word == "" || strings.ContainsAny(word, " ,\n") || word != Clean(word) {
				t.Errorf("%q is no clean word", word)
			}
		}
	})
}

func TestAShiftNeedsOneWholeCountAndTheIDBeyondIt(t *testing.T) {
	count := func(first, last int, more ...string) (ids []string) {
		for number := first; number <= last; number++ {
			ids = append(ids, strconv.Itoa(number))
		}
		return append(ids, more...)
	}
	for _, c := range []struct {
		a, b    []string
		refused bool
	}{
		{count(0, 19), count(1, 20), true},
		{count(1, 20), []string{"7", "0"}, true},
		{count(0, 19), []string{"7", "20"}, true},
		{count(0, 19), count(0, 20), false},
		{count(0, 19), count(1, 19), false},
		{count(0, 19), count(2, 21), false},
		{count(0, 19), []string{"20", "x"}, false},
		{count(0, 17, "19"), []string{"7", "20"}, false},
		{count(0, 19), nil, false},
		{count(0, 2), count(1, 3), false},
	} {
		a, b := RangeOf(nil, c.a), RangeOf(nil, c.b)
		if (RefuseShift("a", a, "b", b) != nil) != c.refused || (RefuseShift("b", b, "a", a) != nil) != c.refused {
			t.Errorf("%v and %v: want refused %t", c.a, c.b, c.refused)
		}
	}
}

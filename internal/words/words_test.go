package words

import "testing"

func TestWords(t *testing.T) {
	for want, got := range map[string]string{
		"999":             Count(999),
		"-1,002,003":      Count(-1002003),
		"0 items":         Counted(0, "items"),
		"1 held-out pair": Counted(1, "held-out pairs"),
		"1 class":         Counted(1, "classes"),
		"2,000 classes":   Counted(2000, "classes"),
		"12.3%":           Percent(0.1234),
		"100.0%":          Percent(float32(1)),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

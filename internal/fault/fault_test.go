package fault

import (
	"errors"
	"io"
	"testing"
)

func TestRespellChangesOptionsAndLeavesUsersText(t *testing.T) {
	spell := func(name, value string) string { return "<" + name + "=" + value + ">" }
	for message, want := range map[string]string{
		"`Views` is 0":                      "<Views=> is 0",
		"add `On: groups`, or `K: 4`":       "add <On=groups>, or <K=4>",
		"the id \"`Views`\" needs `Header`": "the id \"`Views`\" needs <Header=>",
		"pass `Ignore: \"a`b\\\"\"`":        "pass <Ignore=\"a`b\\\"\">",
		"`lower` is no option":              "`lower` is no option",
	} {
		if got := Respell(message, spell); got != want {
			t.Errorf("%s became %s, want %s", message, got, want)
		}
	}
}

func TestErrorsKeepTheirCause(t *testing.T) {
	if err := Errorf("reading: %w", io.ErrUnexpectedEOF); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("%v has lost its cause", err)
	}
	if err := Limitf("too many"); !errors.Is(err, ErrLimit) {
		t.Errorf("%v is not ErrLimit", err)
	}
}

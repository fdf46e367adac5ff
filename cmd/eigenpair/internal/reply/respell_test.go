package reply

import (
	"reflect"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
)

func TestRespellChangesMessagesAtAnyDepthAndNothingElse(t *testing.T) {
	demo := func(advice string, notes []string) *Demo {
		return &Demo{
			Folder:  "folder",
			Embed:   &Embed{Info: eigenpair.Info{Notes: notes}},
			Probe:   &eigenpair.ProbeResult{Notes: []string{}},
			Certify: &eigenpair.Certificate{Advice: advice, Suspects: []eigenpair.Suspect{{ID: "id"}}},
		}
	}
	shared := []string{"one", "two"}
	got := demo("advice", shared)
	Respell(got, strings.ToUpper)
	if !reflect.DeepEqual(got, demo("ADVICE", []string{"ONE", "TWO"})) {
		t.Errorf("got %+v and %+v", got.Embed, got.Certify)
	}
	if shared[0] != "one" {
		t.Error("a model's own notes were changed")
	}
}

package cli_test

import (
	"strings"
	"testing"
)

func TestAModelForApplyLabelsWithoutItsMessages(t *testing.T) {
	inFolder(t, map[string]string{
		"mail.txt": "win cash now\nwin a cash prize\nlunch at noon\nlunch or biopsy at noon\n",
		"y.txt":    "spam\nspam\nham\nham\n",
		"new.txt":  "cash prize\n",
	})
	exits(t, 0, "embed mail.txt --as text -k 2 -o m.model")
	exits(t, 0, "probe m.model y.txt -o m.model")
	for range 2 { // the second replaces the first
		exits(t, 0, "export m.model --for-apply -o small.model")
	}
	if strings.Contains(contentOf(t, "small.model"), "biopsy") {
		t.Error("the model holds a word of one message")
	}
	exits(t, 0, "apply small.model new.txt -o placed.csv")
	wantWords(t, contentOf(t, "placed.csv"), ",spam,")
	exits(t, 2, "export m.model --for-apply -o m.model")
	exits(t, 2, "export m.model --for-apply -o y.txt")
	_, stderr := exits(t, 2, "similar small.model win")
	wantWords(t, stderr, "--for-apply")
}

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
)

// The instruction may never run on the machine that tests it, so the bytes of each use are
// compared with what the GNU assembler makes of the comment beside them.
func TestRawInstructionsAreWhatTheyClaim(t *testing.T) {
	object := filepath.Join(t.TempDir(), "pairs.o")
	assemble := func(source []byte) error {
		command := exec.CommandContext(t.Context(), "as", "--64", "-o", object)
		command.Stdin = bytes.NewReader(source)
		return command.Run()
	}
	if err := assemble([]byte("vdpbf16ps %zmm0, %zmm0, %zmm0\n")); err != nil {
		t.Skipf("no GNU assembler that knows the instruction: %v", err)
	}
	uses := regexp.MustCompile(`LONG \$0x(\w+); WORD \$0x(\w+) // VDPBF16PS Z(\d+), Z(\d+), Z(\d+)`)
	var source, ours []byte
	for _, use := range uses.FindAllStringSubmatch(string(generate()["neural_amd64.s"]), -1) {
		source = fmt.Appendf(source, "vdpbf16ps %%zmm%s, %%zmm%s, %%zmm%s\n", use[3], use[4], use[5])
		code, _ := strconv.ParseUint(use[2]+use[1], 16, 48)
		for i := range 6 {
			ours = append(ours, byte(code>>(8*i)))
		}
	}
	if err := assemble(source); err != nil {
		t.Fatal(err)
	}
	if theirs, err := os.ReadFile(object); err != nil || len(ours) == 0 || !bytes.Contains(theirs, ours) {
		t.Errorf("the assembler's code lacks our %d bytes; error %v", len(ours), err)
	}
}

package cli_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func wantMode(t *testing.T, name string, want fs.FileMode) {
	t.Helper()
	status, err := os.Stat(name)
	must(t, err)
	if status.Mode() != want {
		t.Errorf("%s has the mode %o, want %o", name, status.Mode(), want)
	}
}

func TestOutputsAreNoMoreReadableThanTheirSources(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	inFolderOfInputs(t)
	inputs := contents(t)
	for _, folder := range []string{"photos", "photos/red", "photos/blue"} {
		must(t, os.Chmod(folder, 0o755))
	}
	for _, mode := range []fs.FileMode{0o644, 0o640, 0o600} { // each round replaces wider files
		for name := range inputs {
			must(t, os.Chmod(name, mode))
		}
		succeed(t, everyOutput...)
		for name := range contents(t) {
			if !strings.HasSuffix(name, ".old") { // which an earlier round wrote
				wantMode(t, name, mode)
			}
		}
	}
}

func TestTheMostPrivateSourceCounts(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	inFolder(t, nil)
	must(t, os.Chmod("triangles.tsv", 0o444))
	succeed(t, "embed triangles.tsv -o open", "probe open all.csv -o labelled")
	wantMode(t, "open", 0o644)
	wantMode(t, "labelled", 0o600)

	must(t, os.Chmod("triangles.tsv", 0o600))
	embed := process(t, "embed - -o redirected")
	embed.Stdin = opened(t, "triangles.tsv", os.O_RDONLY)
	must(t, embed.Run())
	wantMode(t, "redirected", 0o600)
}

func opened(t *testing.T, name string, flags int) *os.File {
	t.Helper()
	file, err := os.OpenFile(name, flags, 0o600)
	must(t, err)
	t.Cleanup(func() { must(t, file.Close()) })
	return file
}

func TestLinksHideNoInputOrOutput(t *testing.T) {
	inFolderOfInputs(t)
	succeed(t, "embed triangles.tsv -o m", "export m -o v.csv", "train photos --preview views.png")
	for link, target := range map[string]string{
		"soft.csv": "v.csv", "labels.csv": "all.csv", "dangling.csv": "later", "here": ".",
		"photos/linked.png": "../views.png", "photos/red/loop": "..",
	} {
		must(t, os.Symlink(target, link))
	}
	must(t, os.Link("v.csv", "hard.csv"))
	wantRefused(t, map[string]string{
		"apply m v.csv -o soft.csv":                           "is an input",
		"apply m soft.csv -o v.csv":                           "is an input",
		"apply m v.csv -o hard.csv":                           "is an input",
		"train photos --preview views.png":                    "is an input",
		"export m -o labels.csv":                              "not a table",
		"probe m all.csv --predictions dangling.csv -o later": "the same file",
		"probe m all.csv --predictions here/x -o x":           "the same file",
	})
}

func TestRedirectedStreamsAreInputsAndOutputsToo(t *testing.T) {
	inFolder(t, nil)
	succeed(t, "embed triangles.tsv -o m", "export m -o v.csv")
	vectors := contentOf(t, "v.csv")
	apply := process(t, "apply m - -o v.csv")
	apply.Stdin = opened(t, "v.csv", os.O_RDONLY)
	message, _ := apply.CombinedOutput()
	wantWords(t, string(message), "v.csv is an input")

	apply = process(t, "apply m v.csv -o -")
	apply.Stdout = opened(t, "v.csv", os.O_WRONLY|os.O_APPEND)
	if apply.Run() == nil || contentOf(t, "v.csv") != vectors {
		t.Error("the input was changed")
	}
}

func TestAModelOnStandardOutputIsWhole(t *testing.T) {
	inFolder(t, map[string]string{"rows.csv": rowsCSV})
	for _, line := range []string{"embed triangles.tsv -o ", "train rows.csv --epochs 1 -o "} {
		exits(t, 0, line+"m")
		piped, err := process(t, line+"/dev/stdout").CombinedOutput()
		must(t, err)
		redirected := process(t, line+"/dev/stdout")
		name := filepath.Join(t.TempDir(), "redirected")
		redirected.Stdout = opened(t, name, os.O_WRONLY|os.O_CREATE)
		must(t, redirected.Run())
		want := contentOf(t, "m")
		if string(piped) != want || contentOf(t, name) != want {
			t.Errorf("%s/dev/stdout does not give the model", line)
		}
	}
	for line, reason := range map[string]string{
		"embed triangles.tsv -o /dev/stdout --json":      "both want standard output",
		"probe m all.csv --predictions - -o /dev/stdout": "the same file",
	} {
		message, _ := process(t, line).CombinedOutput()
		wantWords(t, string(message), reason)
	}
}

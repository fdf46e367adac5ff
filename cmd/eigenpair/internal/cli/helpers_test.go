package cli_test

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/cli"
)

// asProgram, in the environment, makes the test binary stand in for eigenpair.
const asProgram = "EIGENPAIR_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

// process prepares a command line for a process of its own.
func process(t *testing.T, line string) *exec.Cmd {
	t.Helper()
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), program, strings.Fields(line)...)
	command.Env = append(os.Environ(), asProgram+"=1", "GORACE=atexit_sleep_ms=0")
	return command
}

// inFolder moves the test to a new folder with these files, and those of two triangles.
func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	write(t, "triangles.tsv", "a\tb\nb\tc\nc\ta\nx\ty\ny\tz\nz\tx\n")
	write(t, "few.csv", "id,label\na,left\nx,right\nghost,left\n")
	write(t, "all.csv", "id,label\na,left\nb,left\nc,left\nx,right\ny,right\nz,right\n")
	for name, content := range files {
		write(t, name, content)
	}
}

func write(t *testing.T, name, content string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func contentOf(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// listing names every file of the folder, hidden ones included.
func listing() string {
	names, _ := filepath.Glob("*") // the pattern is valid
	return strings.Join(names, " ")
}

// contents returns what each regular file in the folder or below it holds.
func contents(t *testing.T) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path] = contentOf(t, path)
		}
		return err
	}))
	return files
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// exits runs a command line, split at spaces, and checks its exit code.
func exits(t *testing.T, want int, line string) (stdout, stderr string) {
	t.Helper()
	var out, notes bytes.Buffer
	code := cli.Main(strings.Fields(line), &out, &notes)
	if code != want {
		t.Fatalf("%s: exit code %d, want %d\n%s", line, code, want, &notes)
	}
	return out.String(), notes.String()
}

// reply runs a command line with --json, and decodes all of its standard output.
func reply[T any](t *testing.T, line string) (result T) {
	t.Helper()
	stdout, _ := exits(t, 0, line+" --json")
	if err := json.Unmarshal([]byte(stdout), &result); err != nil {
		t.Fatalf("%s: %v in %s", line, err, stdout)
	}
	return result
}

func wantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from:\n%s", word, text)
		}
	}
}

package cli_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// limited runs a command line under a limit of the shell's ulimit.
func limited(t *testing.T, limit, line string) (code int, output string) {
	t.Helper()
	command := process(t, line)
	command.Path = "/bin/sh"
	command.Args = append([]string{"sh", "-c", "ulimit " + limit + `; exec "$@"`, "sh"}, command.Args...)
	printed, err := command.CombinedOutput()
	if command.ProcessState == nil {
		t.Fatal(err)
	}
	return command.ProcessState.ExitCode(), string(printed)
}

// withEarlierOutputs prepares a model of a long ring, and returns a check that the
// files out, out.csv and their like are as they were.
func withEarlierOutputs(t *testing.T) (wantIntact func()) {
	var ring strings.Builder
	for i := range 300 {
		fmt.Fprintf(&ring, "%d,%d\n", i, (i+1)%300)
	}
	inFolder(t, map[string]string{"ring.csv": ring.String()})
	exits(t, 0, "embed ring.csv -k 9 -o model")
	for _, line := range []string{
		"embed triangles.tsv -o out",
		"export out -o out.csv",
		"export out -o out.npy",
		"export out -o out.parquet",
	} {
		exits(t, 0, line)
	}
	earlier := contents(t)
	return func() {
		t.Helper()
		for name, content := range earlier {
			if contentOf(t, name) != content {
				t.Errorf("%s was changed", name)
			}
		}
	}
}

// A limit on the size of files makes a write fail midway, as a full disk does.
func TestAFullDiskLeavesEarlierOutput(t *testing.T) {
	defer withEarlierOutputs(t)()
	before := listing()
	for _, line := range []string{
		"embed ring.csv -k 9 -o out", "export model -o out.csv", "export model -o out.npy",
		"export model -o out.parquet", "similar model --all -o out.csv",
	} {
		code, output := limited(t, "-f 4", line)
		if code != 1 || !strings.Contains(output, "cannot write out") || listing() != before {
			t.Errorf("%s: exit code %d, the files %s, and %s", line, code, listing(), output)
		}
	}
}

// Exporting an array writes its ids before the array is renamed into place. With a named
// pipe for the ids, and more of them than it holds, the program stays in mid-write.
func TestASignalInMidWriteLeavesEarlierOutput(t *testing.T) {
	long := strings.Repeat("x", 2<<20)
	inFolder(t, map[string]string{"long.csv": "source,target\na," + long + "\n"})
	exits(t, 0, "embed triangles.tsv -o model")
	exits(t, 0, "export model -o out.npy")
	earlier := contentOf(t, "out.npy")
	exits(t, 0, "embed long.csv -o model")
	if err := errors.Join(os.Remove("out.ids.csv"), syscall.Mkfifo("out.ids.csv", 0o600)); err != nil {
		t.Fatal(err)
	}
	before := listing()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL} {
		export := process(t, "export model -o out.npy")
		pipe, err := os.OpenFile("out.ids.csv", os.O_RDWR, 0)
		if err == nil {
			err = export.Start()
		}
		if err == nil {
			_, err = pipe.Read(make([]byte, 1))
		}
		if err == nil {
			err = export.Process.Signal(signal)
		}
		if err != nil {
			t.Fatal(err)
		}
		if err := export.Wait(); err == nil || pipe.Close() != nil || contentOf(t, "out.npy") != earlier {
			t.Errorf("%v: the export ended with %v, and must leave the earlier array", signal, err)
		}
		if signal != syscall.SIGKILL && (export.ProcessState.ExitCode() != 1 || listing() != before) {
			t.Errorf("%v: got %v and the files %s", signal, export.ProcessState, listing())
		}
	}
}

func TestHugeClaimedSizesAreRefusedInLittleMemory(t *testing.T) {
	build, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector needs more memory than the cap")
	}
	npy := func(shape string) string {
		header := "{'descr': '<f4', 'fortran_order': False, 'shape': (" + shape + "), }"
		return fmt.Sprintf("\x93NUMPY\x01\x00\x76\x00%-117s\n12345678", header)
	}
	const tensors = `{"__crc32c__":{"dtype":"U8","shape":[1,4],"data_offsets":[0,4]}}`
	files := map[string]string{
		"within.npy":   npy("400000000, 4"),
		"beyond.npy":   npy("99999999999, 99999999999"),
		"images.idx":   "\x00\x00\x08\x03\x00\x20\x00\x00\x00\x00\x00\x1c\x00\x00\x00\x1c1234",
		"sparse.mtx":   "%%MatrixMarket matrix coordinate real general\n900000000 2 900000000\n1 1 1\n",
		"dense.mtx":    "%%MatrixMarket matrix array real general\n40000 40000\n1\n",
		"tail.parquet": "PAR1\x15" + strings.Repeat("\x00", 20) + "\xff\xff\xff\x7fPAR1",
	}
	inFolder(t, files)
	write(t, "model", "\xff\xff\xff\xff\xff\x00\x00\x00"+tensors)
	write(t, "words.vec", "400000000 4\na 1 2 3 4\n")
	lines := []string{"info model", "audit words.vec triangles.tsv"}
	for name := range files {
		lines = append(lines, "embed -o out --as table "+name, "embed -o out "+name)
	}
	aboutSize := regexp.MustCompile(`^eigenpair: .*(claims|promises|900000000|limit|memory|header)`)
	for _, line := range lines {
		// The cap is on data, since the C library reserves a varying amount of address space.
		// A crash exits with 2 as well, so the message counts too.
		code, output := limited(t, "-d 1048576", line+" --quiet")
		if code != 2 || !aboutSize.MatchString(output) {
			t.Errorf("%s: exit code %d, and %.300s", line, code, output)
		}
	}
}

// onTerminal runs a command with a pseudo-terminal as its standard output, and returns what it shows.
func onTerminal(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skipf("there is no pseudo-terminal: %v", err)
	}
	number, numberErr := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	unlockErr := unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0)
	device, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_WRONLY|unix.O_NOCTTY, 0)
	if err := errors.Join(numberErr, unlockErr, err); err != nil {
		t.Fatal(err)
	}
	command.Stdout = device
	if err := errors.Join(command.Run(), device.Close()); err != nil {
		t.Fatal(err)
	}
	shown, _ := io.ReadAll(screen) // Linux ends a closed terminal's output with an error
	if err := screen.Close(); err != nil {
		t.Fatal(err)
	}
	return string(shown)
}

func TestTablesOnATerminalSpellOutControlCharacters(t *testing.T) {
	inFolder(t, awkwardFiles)
	exits(t, 0, "embed controls.csv -o model")
	for _, line := range []string{
		"export model -o -",
		"similar model --all -o -",
		"similar model --all -o /dev/stdout",
	} {
		wantWords(t, onTerminal(t, process(t, line)), `\x1b[2Jb`)
	}
}

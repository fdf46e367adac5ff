package server_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/cli"
)

// asProgram, in the environment, makes the test binary stand in for eigenpair.
const asProgram = "EIGENPAIR_TEST_AS_PROGRAM"

// patience is for what should take a moment, on a machine that may be busy.
const patience = 40 * time.Second

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, name, content string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func contentOf(name string) string { return string(must(os.ReadFile(name))) }

// command runs a line, split at spaces, and returns its standard output.
func command(t *testing.T, line string) string {
	t.Helper()
	var out, notes bytes.Buffer
	if code := cli.Main(strings.Fields(line), &out, &notes); code != 0 {
		t.Fatalf("%s: exit code %d\n%s", line, code, &notes)
	}
	return out.String()
}

func parse[T any](text string) (value T) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		panic(fmt.Sprint(err, " in ", text))
	}
	return value
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// A running is a server in a process of its own.
type running struct {
	t       *testing.T
	process *exec.Cmd
	notes   bytes.Buffer // whole once the process has ended
	url     string
}

// serve starts a command line on a free port of loopback, unless the line has its own --listen.
func serve(t *testing.T, line string, environment ...string) *running {
	t.Helper()
	if !strings.Contains(line, "--listen") {
		line += " --listen 127.0.0.1:0"
	}
	s := &running{t: t, process: exec.Command(must(os.Executable()), strings.Fields(line+" --json")...)}
	s.process.Env = append(os.Environ(), asProgram+"=1", "GORACE=atexit_sleep_ms=0", "EIGENPAIR_TOKEN=")
	s.process.Env = append(s.process.Env, environment...)
	s.process.Stderr = &s.notes
	out := must(s.process.StdoutPipe())
	if err := s.process.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.stop)
	var started struct{ URL string }
	if err := json.NewDecoder(out).Decode(&started); err != nil {
		t.Fatalf("%s did not start: %v", line, err)
	}
	s.url = strings.TrimSuffix(started.URL, "/")
	return s
}

// stop requires a clean exit on SIGTERM, which the race detector would spoil.
func (s *running) stop() {
	if s.process.ProcessState != nil {
		return
	}
	if runtime.GOOS == "windows" {
		s.kill()
		return
	}
	http.DefaultClient.CloseIdleConnections() // one that has never been used would be waited for
	_ = s.process.Process.Signal(syscall.SIGTERM)
	s.awaitCleanExit()
}

func (s *running) awaitCleanExit() {
	if err := s.process.Wait(); err != nil {
		s.t.Errorf("the server ended with %v\n%s", err, &s.notes)
	}
}

func (s *running) kill() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
}

// send makes a request such as "GET /healthz". Further arguments are the names and values of headers.
func (s *running) send(methodAndPath, body string, headers ...string) (status int, reply string) {
	method, path, _ := strings.Cut(methodAndPath, " ")
	request := must(http.NewRequest(method, s.url+path, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close() //nolint:errcheck // it was only read
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

// want sends a request, again while its job is under way, and checks the status.
func (s *running) want(status int, methodAndPath, body string, headers ...string) string {
	s.t.Helper()
	got, reply := s.send(methodAndPath, body, headers...)
	for got == http.StatusAccepted {
		got, reply = s.send(methodAndPath, body, headers...)
	}
	if got != status {
		s.t.Errorf("%s %.80s: status %d, want %d: %.300s", methodAndPath, body, got, status, reply)
	}
	return reply
}

func (s *running) get(path string) string {
	s.t.Helper()
	return s.want(http.StatusOK, "GET "+path, "")
}

func (s *running) post(path, format string, args ...any) string {
	s.t.Helper()
	return s.want(http.StatusOK, "POST "+path, fmt.Sprintf(format, args...))
}

// topics are the classes of made-up messages, with their own words.
var topics = []struct{ name, words string }{
	{"billing", "invoice refund charged payment card receipt twice amount fee bank overdue price"},
	{"delivery", "parcel courier late tracking arrived box address shipped driver lost depot door"},
	{"spam", "winner prize claim free jackpot click urgent bonus lucky cash offer voucher"},
}

func topicOf(id string) string { return topics[parse[int](id)%len(topics)].name }

// messages returns lines whose topic follows from their number.
func messages(count int) string {
	common := strings.Fields("hello please my the is order thanks today you it was help")
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for line := 1; line <= count; line++ {
		own := strings.Fields(topics[line%len(topics)].words)
		var words []string
		for range 4 {
			words = append(words, common[random.IntN(len(common))], own[random.IntN(len(own))])
		}
		fmt.Fprintln(&text, strings.Join(words, " "))
	}
	return text.String()
}

// withMessages moves the test to a new folder that has messages.txt and its model, text.model.
func withMessages(t *testing.T, count int) {
	t.Chdir(t.TempDir())
	write(t, "messages.txt", messages(count))
	command(t, "embed messages.txt --as text -k 8 -o text.model")
}

// rows joins a header and the rows that a function gives for 1 to count.
func rows(header string, count int, row func(i int) string) string {
	lines := []string{header}
	for i := 1; i <= count; i++ {
		lines = append(lines, row(i))
	}
	return strings.Join(lines, "\n") + "\n"
}

func messageLabels(count int) string {
	return rows("id,label", count, func(i int) string { return fmt.Sprint(i, ",", topicOf(fmt.Sprint(i))) })
}

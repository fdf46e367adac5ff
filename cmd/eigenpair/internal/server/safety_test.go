package server_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/server"
)

const token = "a-secret-of-enough-letters"

// Address only parses these, so nothing is opened.
func TestOnlyLoopbackNeedsNoToken(t *testing.T) {
	for address, isLoopback := range map[string]bool{
		"127.0.0.1:0": true, "[::1]:0": true, ":0": false, "0.0.0.0:0": false, "[::]:0": false, "192.0.2.1:0": false,
	} {
		if _, err := server.Address(address, ""); (err == nil) != isLoopback {
			t.Errorf("%s without a token: %v", address, err)
		}
		if _, err := server.Address(address, token); err != nil {
			t.Errorf("%s with a token: %v", address, err)
		}
		if _, err := server.Address(address, "short"); err == nil {
			t.Errorf("%s takes a short token", address)
		}
	}
}

func TestForeignHostsAndCrossOriginWritesAreRefused(t *testing.T) {
	withMessages(t, 30)
	s := serve(t, "serve text.model --labels labels.csv")
	for host, status := range map[string]int{
		"localhost:9": 200, "LOCALHOST": 200, "[::1]:8080": 200,
		"site.example": 403, "127.0.0.1.site.example": 403, "localhost.site.example:8080": 403,
	} {
		for _, path := range []string{"/", "/v1/info", "/ui/state"} {
			s.want(status, "GET "+path, "", "Host", host)
		}
	}
	const label = `{"id": "1", "class": "a"}`
	s.want(403, "POST /ui/label", label, "Origin", "http://site.example")
	s.want(403, "POST /ui/label", label, "Sec-Fetch-Site", "cross-site")
	s.want(403, "POST /ui/label", label, "Sec-Fetch-Site", "same-site") // another port of this machine
	if _, err := os.Stat("labels.csv"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a refused request has left a file: %v", err)
	}
	s.want(200, "POST /ui/label", label, "Origin", s.url)
}

func TestATokenGuardsEveryRouteThatHoldsData(t *testing.T) {
	withMessages(t, 30)
	s := serve(t, "serve text.model --labels labels.csv", "EIGENPAIR_TOKEN="+token)
	open := map[string]string{
		"GET /{$}": "GET /", "GET /ui/files/{name}": "GET /ui/files/main.js",
		"GET /healthz": "GET /healthz", "GET /openapi.json": "GET /openapi.json",
	}
	routes, _ := server.Routes()
	for route := range routes {
		if request, isOpen := open[route]; isOpen {
			s.want(200, request, "")
			continue
		}
		for _, wrong := range []string{"", "Bearer", "Bearer " + token[1:], "Basic " + token} {
			s.want(401, route, "{}", "Authorization", wrong)
		}
	}
	s.want(200, "GET /v1/info", "", "Authorization", "Bearer "+token, "Host", "behind-a-proxy.example")
}

func TestSIGTERMFinishesTheRequestsUnderWay(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGTERM")
	}
	withMessages(t, 30)
	s := serve(t, "serve text.model")
	address := strings.TrimPrefix(s.url, "http://")
	const body = `{"things": [{"text": "my parcel"}]}`
	connection := must(net.Dial("tcp", address))
	defer connection.Close() //nolint:errcheck // the reply has been read
	fmt.Fprintf(connection, "POST /v1/apply HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\nExpect: 100-continue\r\n\r\n",
		address, len(body))
	replies := bufio.NewReader(connection)
	if interim := must(http.ReadResponse(replies, nil)); interim.StatusCode != http.StatusContinue {
		t.Fatalf("the server is not waiting for the body: %s", interim.Status)
	}
	if err := s.process.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	eventually(t, "new requests to be turned away", func() bool {
		status, _ := s.send("GET /healthz", "")
		return status == 0
	})
	fmt.Fprint(connection, body)
	response := must(http.ReadResponse(replies, nil))
	reply := string(must(io.ReadAll(response.Body)))
	if response.StatusCode != http.StatusOK || !strings.Contains(reply, `"placed":1`) {
		t.Errorf("%s: %s", response.Status, reply)
	}
	s.awaitCleanExit()
}

func TestAReplacedModelFailsNoRequestAndADamagedOneLeavesTheOld(t *testing.T) {
	withMessages(t, 60)
	const request, line = "/v1/similar?id=7", "similar text.model 7 --json"
	first := command(t, line)
	command(t, "embed messages.txt --as text -k 5 -o next.model")
	second := command(t, "similar next.model 7 --json")
	recommended := command(t, "recommend next.model 7 --json")
	if first == second {
		t.Fatal("the two models cannot be told apart")
	}
	s := serve(t, "serve text.model")
	var clients sync.WaitGroup
	var done atomic.Bool
	for range 2 {
		clients.Go(func() {
			for !done.Load() && !t.Failed() {
				if got := s.get(request); got != first && got != second {
					t.Errorf("a reply is of neither model: %s", got)
				}
			}
		})
	}
	isStale := func() bool { return parse[struct{ Stale bool }](s.get("/healthz")).Stale }

	whole := contentOf("next.model")
	if err := os.Rename("next.model", "text.model"); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the new model", func() bool { return s.get(request) == second })
	done.Store(true)
	clients.Wait()

	write(t, "text.model", whole[:len(whole)/2]) // in place, as a copy that is cut short does
	eventually(t, "the damage to be seen", isStale)
	if s.get(request) != second || s.get("/v1/recommend?id=7") != recommended { // which needs the stored graph
		t.Error("the earlier model does not answer as it did")
	}
	command(t, "embed messages.txt --as text -k 8 -o text.model")
	eventually(t, "the mended model", func() bool { return s.get(request) == first && !isStale() })
	s.stop()
	if !strings.Contains(s.notes.String(), "the earlier model goes on serving") {
		t.Errorf("the notes do not tell of the damage: %s", &s.notes)
	}
}

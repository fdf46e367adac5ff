// Serve measures the requests a second, the latency and the memory of eigenpair serve, on a model of groups.
//
//	go run ./bench/serve -binary eigenpair plays.model
//
// Each request names an id at random, and must succeed. The clients share the machine with the server, so the rate of
// /healthz shows what HTTP alone allows. Memory is the server's resident set, which is known on Linux.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/eigenpair/eigenpair"
)

// stages is how many times the memory is read during one route's requests.
const stages = 5

var (
	binary   = flag.String("binary", "eigenpair", "the program to measure")
	clients  = flag.Int("clients", 8, "requests at a time")
	requests = flag.Int("requests", 100_000, "requests to each route")
	routes   = flag.String("routes", "healthz,similar,recommend", "the routes to measure")
)

func main() {
	flag.Parse()
	if flag.NArg() != 1 || *requests < stages || *clients < 1 {
		log.Fatal("usage: serve [-binary PROGRAM] [-clients N] [-requests N] [-routes A,B] MODEL")
	}
	if err := run(flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func run(path string) error {
	targets, err := targetsOf(path)
	if err != nil {
		return err
	}
	server := exec.Command(*binary, "serve", path, "--listen", "127.0.0.1:0", "--json")
	server.Stderr = os.Stderr
	out, err := server.StdoutPipe()
	if err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	defer server.Process.Kill() //nolint:errcheck // it may have ended
	var started struct{ URL string }
	if err := json.NewDecoder(out).Decode(&started); err != nil {
		return fmt.Errorf("the server did not start: %w", err)
	}
	l := load{
		client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: *clients}},
		base:   started.URL,
		pid:    server.Process.Pid,
	}
	for _, paths := range targets { // the first request waits for the index, or for the tuning
		if err := l.get(paths[0]); err != nil {
			return err
		}
	}
	fmt.Println("route\ta second\tmedian\t99%\tMiB after each fifth")
	for route := range strings.SplitSeq(*routes, ",") {
		if targets[route] == nil {
			return fmt.Errorf("there is no route %q", route)
		}
		if err := l.measure(route, targets[route]); err != nil {
			return err
		}
	}
	return nil
}

// targetsOf returns the paths that may be asked of each route.
func targetsOf(path string) (map[string][]string, error) {
	model, err := eigenpair.Load(path)
	if err != nil {
		return nil, err
	}
	targets := map[string][]string{"healthz": {"healthz"}}
	sides := map[string]eigenpair.Side{"similar": eigenpair.SideItems, "recommend": eigenpair.SideGroups}
	for route, side := range sides {
		ids, _, err := model.IDs(side)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			targets[route] = append(targets[route], "v1/"+route+"?id="+url.QueryEscape(id))
		}
	}
	return targets, model.Close()
}

// A load sends requests to one server.
type load struct {
	client *http.Client
	base   string
	pid    int
}

func (l load) get(path string) error {
	response, err := l.client.Get(l.base + path)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", path, response.Status, body)
	}
	return errors.Join(err, response.Body.Close())
}

func (l load) measure(route string, paths []string) error {
	times := make([]time.Duration, *requests)
	var memory []string
	start := time.Now()
	for stage := range slices.Chunk(times, (len(times)+stages-1)/stages) {
		failures := make([]error, *clients)
		var running sync.WaitGroup
		for client := range *clients {
			running.Go(func() {
				for i := client; i < len(stage) && failures[client] == nil; i += *clients {
					sent := time.Now()
					failures[client] = l.get(paths[rand.IntN(len(paths))])
					stage[i] = time.Since(sent)
				}
			})
		}
		running.Wait()
		if err := errors.Join(failures...); err != nil {
			return err
		}
		memory = append(memory, l.residentMiB())
	}
	rate := float64(len(times)) / time.Since(start).Seconds()
	slices.Sort(times)
	quantile := func(percent int) time.Duration { return times[len(times)*percent/100].Round(10 * time.Microsecond) }
	fmt.Printf("%s\t%.0f\t%v\t%v\t%s\n", route, rate, quantile(50), quantile(99), strings.Join(memory, " "))
	return nil
}

func (l load) residentMiB() string {
	var size, resident int
	pages, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", l.pid)) // nothing, on other systems
	if _, err := fmt.Sscan(string(pages), &size, &resident); err != nil {
		return "?"
	}
	return fmt.Sprint(resident * os.Getpagesize() >> 20)
}

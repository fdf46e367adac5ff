package report_test

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/eigenpair/eigenpair/report"
)

const phoneWidth = 375

// inspect is the script that gives an inspection.
const inspect = `({
	Text: document.body.textContent,
	Width: document.documentElement.scrollWidth,
	Foreign: [...document.querySelectorAll(
		'script, img, link, iframe, object, [src], [href]:not([href^="#"]), bdi *, text *'
	)].map(e => e.outerHTML),
	Illegible: [...document.querySelectorAll('svg text')].filter(e => {
		const box = e.getBoundingClientRect()
		return box.height < 11 || box.left < 0 || box.right > document.documentElement.clientWidth
	}).map(e => e.textContent),
})`

type inspection struct {
	Text      string
	Width     int
	Foreign   []string // elements that load something, or that a name brought in
	Illegible []string // text in charts that is tiny or off the screen
}

// startBrowser returns a tab the size of a phone's screen.
func startBrowser(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium will not start as root otherwise
	})
	browser, closeBrowser := chromedp.NewExecAllocator(t.Context(), options...)
	t.Cleanup(closeBrowser)
	tab, closeTab := chromedp.NewContext(browser)
	t.Cleanup(closeTab)
	if err := chromedp.Do(tab, chromedp.EmulateViewport(phoneWidth, 800)); err != nil {
		t.Fatal(err)
	}
	return tab
}

// open shows a page from a file. It takes out the page's security policy, which would hide
// an attempt to fetch something.
func open(tab context.Context, t *testing.T, page string) (seen inspection, fetched []string) {
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(strings.Replace(page, "Content-Security-Policy", "", 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	address := url.URL{Scheme: "file", Path: filepath.ToSlash(path)}
	if err := chromedp.Do(tab, chromedp.Navigate(address.String())); err != nil {
		t.Fatal(err)
	}
	return must(chromedp.Run(tab, chromedp.Evaluate[inspection](inspect))),
		must(chromedp.Run(tab,
			chromedp.Evaluate[[]string](`performance.getEntriesByType('resource').map(e => e.name)`)))
}

func TestPagesOnAPhone(t *testing.T) {
	tab := startBrowser(t)
	pages := map[string]string{
		"markup":             certificatePage(t, crowded(len(markup), markupName)),
		"markup in sweep":    render(t, report.Options{IDs: true}.Sweep, tableSweep()),
		"markup in clusters": clustersPage(t, len(markup), markupName),
		"many clusters":      clustersPage(t, 120, longName),
		"long names":         certificatePage(t, crowded(30, longName)),
	}
	for name, c := range certificates(t) {
		pages[name] = certificatePage(t, c)
	}
	for name, page := range pages {
		t.Run(name, func(t *testing.T) {
			seen, fetched := open(tab, t, page)
			if seen.Width > phoneWidth {
				t.Errorf("the page is %d pixels wide", seen.Width)
			}
			if len(fetched)+len(seen.Foreign)+len(seen.Illegible) > 0 {
				t.Errorf("fetched %q, foreign elements %q, illegible text %q", fetched, seen.Foreign, seen.Illegible)
			}
			for _, id := range markup {
				if strings.HasPrefix(name, "markup") && !strings.Contains(seen.Text, id) {
					t.Errorf("%q is not shown as text", id)
				}
			}
		})
	}
}

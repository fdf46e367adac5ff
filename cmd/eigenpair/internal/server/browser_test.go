package server_test

import (
	"context"
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// A tab is a page in Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// openTab shows a server's page. Downloads go to the test's folder.
func openTab(t *testing.T, width int64, address string) tab {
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
	allocator, closeBrowser := chromedp.NewExecAllocator(t.Context(), options...)
	t.Cleanup(closeBrowser)
	ctx, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	b := tab{t, ctx}
	b.do(chromedp.EmulateViewport(width, 800), chromedp.Navigate(address))
	must(chromedp.Call(ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior:     browser.SetDownloadBehaviorBehaviorAllow,
		DownloadPath: must(os.Getwd()),
	}))
	// A script's error, or a load that the page's policy blocks, ends the test.
	b.evaluate(`['error', 'unhandledrejection', 'securitypolicyviolation'].forEach(name =>
		addEventListener(name, event =>
			window.fault = name + ': ' + (event.message ?? event.reason ?? event.blockedURI)))`)
	return b
}

func (b tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.t.Fatal(err)
	}
}

// press sends each key's character with its keydown, as a keyboard does, so that the page can keep it from being typed.
func (b tab) press(keys string) {
	for _, key := range keys {
		events := kb.Encode(key)
		events[0].Text = events[1].Text
		must(chromedp.Call(b.ctx, input.DispatchKeyEvent, *events[0]))
		must(chromedp.Call(b.ctx, input.DispatchKeyEvent, *events[len(events)-1]))
	}
}

func (b tab) evaluate(script string) string {
	b.t.Helper()
	return must(chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")")))
}

// text returns what can be seen of the elements that a selector matches.
func (b tab) text(selector string) string {
	return b.evaluate(`[...document.querySelectorAll(` + strconv.Quote(selector) + `)]
		.filter(e => e.checkVisibility()).map(e => e.textContent).join('\n')`)
}

// await waits until some text can be seen.
func (b tab) await(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("%q in %s", text, selector), func() bool { return strings.Contains(b.text(selector), text) })
}

func (b tab) until(what string, holds func() bool) {
	b.t.Helper()
	defer func() {
		if b.t.Failed() {
			b.t.Log(b.evaluate("document.body.innerText"))
		}
	}()
	eventually(b.t, what, func() bool {
		if fault := b.evaluate("window.fault ?? ''"); fault != "" {
			b.t.Fatal(fault)
		}
		return holds()
	})
}

// onStage waits for a thing other than the last, and returns its id.
func (b tab) onStage(last string) (id string) {
	b.t.Helper()
	b.until("the next thing", func() bool {
		id = b.text(".subject h1 bdi")
		return id != "" && id != last
	})
	return id
}

// answer gives a class by its key, which is its first letter, or types it if it has none yet.
func (b tab) answer(class string) {
	b.t.Helper()
	if strings.Contains(b.text(".key bdi"), class) {
		b.press(class[:1])
		return
	}
	b.press(kb.Enter + class + kb.Enter)
	b.until("the box to lose the focus", func() bool { return b.evaluate("document.activeElement.tagName") == "BODY" })
}

func readTable(name string) [][]string {
	return must(csv.NewReader(strings.NewReader(contentOf(name))).ReadAll())[1:]
}

func TestFromRawMessagesToAGuaranteeByKeyboardThroughTwoCrashes(t *testing.T) {
	const messages, taught, checked = 300, 18, 40
	withMessages(t, messages)
	const line = "serve text.model --data messages.txt --labels labels.csv"
	s := serve(t, line)
	b := openTab(t, 1200, s.url)
	b.await(".panel", "clusters")
	b.press("]")

	var given [][]string
	// answerAll kills the server before one answer, and starts it again once the page has missed it.
	answerAll := func(count, crashAt int) {
		id := ""
		for i := range count {
			id = b.onStage(id)
			want := strings.Split(contentOf("messages.txt"), "\n")[parse[int](id)-1]
			if b.text(".subject .text") != want {
				t.Fatalf("message %s is shown as %q, and is %q", id, b.text(".subject .text"), want)
			}
			if i == crashAt {
				s.kill()
			}
			b.answer(topicOf(id))
			if i == crashAt {
				b.await("#saved", "Not saved")
				s = serve(t, line+" --listen "+strings.TrimPrefix(s.url, "http://"))
			}
			given = append(given, []string{id, topicOf(id)})
			b.await("#saved", fmt.Sprint(len(given), " label"))
			onDisk := readTable("labels.csv")
			if len(given) > taught {
				onDisk = append(onDisk, readTable("labels.check.csv")[:i+1]...)
			}
			if fmt.Sprint(onDisk) != fmt.Sprint(given) {
				t.Fatalf("the page shows %v as saved, and the files hold %v", given, onDisk)
			}
		}
	}

	skipped := b.onStage("")
	b.press(kb.ArrowRight)
	mistaken := b.onStage(skipped)
	b.answer("oops")
	b.onStage(mistaken)
	b.press(kb.ArrowLeft)
	b.await("#saved", "0 labels")
	answerAll(taught, 12)
	if given[0][0] != mistaken || slices.ContainsFunc(given, func(row []string) bool { return row[0] == skipped }) {
		t.Errorf("%s was skipped and %s undone, and then came %v", skipped, mistaken, given)
	}
	b.await(".curve", "held out")

	b.press("]")
	b.await(".choice", "at most 5%")
	b.press(kb.ArrowRight + kb.ArrowRight + kb.Tab + kb.Tab + strconv.Itoa(checked))
	b.await(".choice", "at most 20%")
	b.press(kb.Enter)
	b.await(".remark", "0 of 40")
	if b.text(".key.likely, .guess") != "" {
		t.Error("a prediction can be seen")
	}
	answerAll(checked, 20)
	b.await(".step", "All 40 are labelled")
	b.press(kb.Enter)
	b.await(".outcome", "With 95% confidence, at most 20% of them are wrong")
	b.press("d")
	b.until("the download", func() bool {
		status, err := os.Stat("predictions.csv")
		return err == nil && status.Size() > 0
	})

	command(t, "probe text.model labels.csv --test labels.check.csv --max-error 0.2 --predictions command.csv")
	accepted, wrong := 0, 0
	for _, row := range readTable("predictions.csv") {
		if row[3] == "true" {
			accepted++
			if row[1] != topicOf(row[0]) {
				wrong++
			}
		}
	}
	if contentOf("predictions.csv") != contentOf("command.csv") || accepted < messages/2 || 5*wrong > accepted {
		t.Errorf("the download is not the command's file, or of %d accepted labels %d are wrong", accepted, wrong)
	}
}

func TestOnAPhoneUsersTextStaysTextAndNothingOverflows(t *testing.T) {
	const width, markup = 375, `<img src=x onerror="window.fault='ran'">`
	t.Chdir(t.TempDir())
	write(t, "messages.txt", messages(60)+"parcel late "+markup+" "+strings.Repeat("long", 80)+"\n")
	write(t, "labels.csv", strings.ReplaceAll(messageLabels(30), "spam", "<script>spam</script>"))
	command(t, "embed messages.txt --as text -k 8 -o text.model")
	s := serve(t, "serve text.model --data messages.txt --labels labels.csv", "EIGENPAIR_TOKEN="+token)
	b := openTab(t, width, s.url)
	inspect := func(screen string) {
		t.Helper()
		foreign := b.evaluate(`[...document.querySelectorAll('main img, main script, bdi *, .text *')]
			.map(e => e.tagName)`)
		wide := b.evaluate(`[document.body, ...document.querySelectorAll('main, .card')]
			.filter(e => e.scrollWidth > Math.min(e.clientWidth + 1, ` + strconv.Itoa(width) + `))
			.map(e => e.className)`)
		if foreign != "" || wide != "" {
			t.Errorf("%s has the elements %q, and %q is too wide", screen, foreign, wide)
		}
	}
	b.await("#sign-in", "needs its token")
	b.press("wrong" + kb.Enter)
	b.await("#sign-in .problem", "not the token")
	b.press(strings.Repeat(kb.Backspace, len("wrong")) + token + kb.Enter)
	b.await(".legend", "<script>spam</script>")
	b.until("the map", func() bool { return b.text(".cover") == "" })

	b.do(chromedp.Evaluate[chromedp.Void](`import('./ui/files/explore.js').then(({map}) => window.map = map)`))
	b.until("the map's module", func() bool { return b.evaluate("'map' in window") == "true" })
	point := parse[[]float64](b.evaluate(`JSON.stringify(map.screenOf(6).map((pixels, i) =>
		pixels + map.canvas.getBoundingClientRect()[i ? 'top' : 'left']))`))
	b.do(chromedp.MouseClickXY(point[0], point[1]))
	b.await(".panel h1", "message 7")

	b.press("/ONERROR longlong")
	b.await(".panel", "1 found")
	inspect("the search")
	b.press(kb.Enter)
	b.await(".panel .text", markup)
	b.await(".panel .rows", "parcel")
	inspect("the card")
	b.do(chromedp.Click(chromedp.CSS(".panel .link")))
	b.await(".subject .text", markup)
	b.await(".curve", "held out")
	inspect("Label")
	b.press("]")
	b.await(".choice", "How wrong")
	inspect("Promise")
}

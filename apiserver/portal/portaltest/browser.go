// Package portaltest drives the portal in Chromium as a person would, and checks that its pages are accessible.
// Every method waits for what it needs, and fails the test with the page's text if that never comes.
package portaltest

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/browsertest"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const (
	patience  = time.Minute
	lastWords = 10 * time.Second
)

// Browser is one tab.
type Browser struct {
	// Context is for chromedp's own functions.
	Context context.Context //nolint:containedctx // It is chromedp's handle on the tab.

	url string
	tb  testing.TB
}

// Open starts a browser in which the user is signed in. An empty user is not.
func Open(tb testing.TB, h *servicetest.Holdpoint, user string) *Browser {
	tb.Helper()
	b := &Browser{Context: browsertest.New(tb), url: h.URL, tb: tb}
	if user != "" {
		b.Do(command(network.SetCookie, network.SetCookieParams{Name: "holdpoint_session", Value: h.Session(user).Secret, URL: h.URL}))
	}
	return b
}

func command[P, R any](name cdp.Command[P, R], params P) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, t *chromedp.Target) error {
		_, err := cdp.Call(ctx, t, name, params)
		return err
	})
}

// NewTab opens another tab of the same browser.
func (b *Browser) NewTab() *Browser {
	ctx, cancel := chromedp.NewContext(b.Context)
	b.tb.Cleanup(cancel)
	require.NoError(b.tb, chromedp.Do(ctx))
	return &Browser{Context: ctx, url: b.url, tb: b.tb}
}

// WithoutScript stops the pages' own scripts from running.
func (b *Browser) WithoutScript() {
	b.Do(command(emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}))
}

// Do runs chromedp actions.
func (b *Browser) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.tb.Helper()
	ctx, cancel := context.WithTimeout(b.Context, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.fail("%v", err)
	}
}

// fail ends the test with the page's text, or with the news that the page no longer answers.
func (b *Browser) fail(format string, args ...any) {
	b.tb.Helper()
	ctx, cancel := context.WithTimeout(b.Context, lastWords)
	defer cancel()
	page, err := chromedp.Run(ctx, chromedp.Evaluate[string](`location.href + "\n" + document.body.innerText`))
	if err != nil {
		page = "The page does not answer, as when a script never ends: " + err.Error()
	}
	b.tb.Fatalf("%s\n%s", fmt.Sprintf(format, args...), page)
}

// Eval returns the value of a JavaScript expression, once it has settled.
func Eval[T any](b *Browser, expression string) (value T) {
	b.tb.Helper()
	b.Do(chromedp.Func(func(ctx context.Context, t *chromedp.Target) (err error) {
		value, err = chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise)(ctx, t)
		return err
	}))
	return value
}

// once waits, through any navigation, for the expression find to be truthy, and returns what the function use makes
// of its value. Both run in one evaluation, so the page cannot change between them. use may run more than once.
func once[T any](b *Browser, find, use string) T {
	b.tb.Helper()
	ctx, cancel := context.WithTimeout(b.Context, patience)
	defer cancel()
	attempt := chromedp.Evaluate[[]T](fmt.Sprintf(`[document.readyState === "complete" && (%s)].filter(Boolean).map(%s)`, find, use))
	for last := error(nil); ; time.Sleep(50 * time.Millisecond) {
		values, err := chromedp.Run(ctx, attempt)
		if len(values) > 0 {
			return values[0]
		} else if ctx.Err() != nil {
			b.fail("never true: %s (last error: %v)", find, last)
		}
		last = err
	}
}

// Until waits for a JavaScript expression to be truthy, through any navigation.
func (b *Browser) Until(expression string) {
	b.tb.Helper()
	once[bool](b, expression, "Boolean")
}

// Go opens a path of the portal, or a whole address.
func (b *Browser) Go(path string) {
	b.tb.Helper()
	if strings.HasPrefix(path, "/") {
		path = b.url + path
	}
	b.Do(chromedp.Navigate(path))
}

// Text returns the text that the page shows.
func (b *Browser) Text() string { return Eval[string](b, `document.body.innerText`) }

// See waits for the page to show each text.
func (b *Browser) See(texts ...string) {
	b.tb.Helper()
	for _, text := range texts {
		b.Until(`document.body.innerText.includes(` + quote(text) + `)`)
	}
}

// Miss waits for the page not to show the text.
func (b *Browser) Miss(text string) {
	b.tb.Helper()
	b.Until(`!document.body.innerText.includes(` + quote(text) + `)`)
}

// Click clicks, with the mouse, the button, link, label or summary whose text is or starts so.
func (b *Browser) Click(text string) {
	b.tb.Helper()
	at := once[[2]float64](b, named("button, a, label, summary", text), `e => {
		e.scrollIntoView({block: "center"}); const r = e.getClientRects()[0]; return [r.x + r.width / 2, r.y + r.height / 2] }`)
	b.Do(chromedp.MouseClickXY(at[0], at[1]))
}

// Fill replaces the value of the field whose label starts so. For a select, the value is an option's text.
func (b *Browser) Fill(label, value string) {
	b.tb.Helper()
	once[bool](b, control(label), `e => { const v = `+quote(value)+`;
		e.focus(); e.value = e.options ? [...e.options].find(o => o.text === v).value : v;
		return ["input", "change"].every(name => e.dispatchEvent(new Event(name, {bubbles: true}))) }`)
}

// Value returns the value of the field whose label starts so.
func (b *Browser) Value(label string) string {
	b.tb.Helper()
	return once[string](b, control(label), `e => e.value`)
}

// Press types keys.
func (b *Browser) Press(keys string) {
	b.tb.Helper()
	b.Do(chromedp.KeyEvent(keys))
}

func control(label string) string { return named("label", label) + `?.control` }

// named is an expression for the first usable element with just that text, or else the first that starts with it.
// An open dialog hides the rest of the page.
func named(selector, text string) string {
	return fmt.Sprintf(`((all, text) => all.find(e => e.innerText.trim() === text) ?? all.find(e => e.innerText.trim().startsWith(text)))(
		[...(document.querySelector(".dialog:popover-open") ?? document).querySelectorAll(%s)].filter(e => e.checkVisibility() && !e.disabled), %s)`,
		quote(selector), quote(text))
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // Tests give valid text.
	return string(quoted)
}

package e2e

import (
	"context"
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/browsertest"
)

// browser is Chromium as a person uses it: by what the page says.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) browser {
	t.Helper()
	return browser{t: t, ctx: browsertest.New(t)}
}

// do runs steps, and on failure shows the page that they gave up on.
func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience/2)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		page, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`location.href + "\n" + document.body.innerText`))
		require.NoError(b.t, err, page)
	}
}

func (b browser) open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate(url))
}

func (b browser) fill(selector, text string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

func (b browser) signIn(email, password string) {
	b.t.Helper()
	b.fill(`[type=email]`, email)
	b.fill(`[type=password]`, password+"\r")
}

func (b browser) see(text string) {
	b.t.Helper()
	b.do(chromedp.WaitReady(chromedp.Search(fmt.Sprintf(`//body[contains(., %q)]`, text))))
}

// decide writes a note on the open card and presses one of its buttons.
func (b browser) decide(button, note string) {
	b.t.Helper()
	b.fill(`[name=note]`, note)
	b.do(chromedp.Click(chromedp.Search(fmt.Sprintf(`//button[starts-with(normalize-space(), %q)]`, button))))
}

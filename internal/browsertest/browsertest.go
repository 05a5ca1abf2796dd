// Package browsertest gives a test a headless Chromium with an empty profile.
// A missing browser fails the test; it is never skipped.
package browsertest

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// patience bounds a whole browser session, so that waiting for an element that
// never appears fails its own test and not the package.
const patience = 3 * time.Minute

// New starts a browser that closes with the test, and returns the context for
// chromedp.Do and chromedp.Run. HOLDPOINT_TEST_CHROMIUM names the program when
// it is not in a usual place.
func New(t testing.TB) context.Context {
	t.Helper()
	// chromedp's defaults turn background networking off, and the sandbox off for root alone.
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		// Tests serve everything on loopback; no other name is looked up.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		chromedp.Flag("no-proxy-server", true),
		chromedp.WindowSize(1280, 900),
		chromedp.WSURLReadTimeout(time.Minute),
	)
	if path := os.Getenv("HOLDPOINT_TEST_CHROMIUM"); path != "" {
		options = append(options, chromedp.ExecPath(path))
	}

	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("cannot start Chromium: %v", err)
	}
	return ctx
}

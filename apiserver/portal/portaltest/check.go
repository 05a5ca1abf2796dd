package portaltest

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/npmtest"
)

const seriousFindings = `axe.run({resultTypes: ["violations"]}).then(r => r.violations
	.filter(v => ["serious", "critical"].includes(v.impact))
	.flatMap(v => v.nodes.map(n => v.id + ": " + n.html + " " + n.failureSummary)))`

// Check fails the test if, in light or dark, at the width of a phone or a desktop, axe-core has a serious finding
// on the open page, or the page scrolls sideways or has inline script or style.
// Where HOLDPOINT_TEST_SCREENSHOTS names a directory, it saves the four pictures there under the name.
func (b *Browser) Check(name string) {
	b.tb.Helper()
	axe, err := os.ReadFile(npmtest.Path(b.tb, "axe-core/axe.min.js"))
	require.NoError(b.tb, err)
	b.Until(`true`)
	Eval[bool](b, string(axe)+`;true`)
	require.Empty(b.tb, Eval[[]string](b, `[...document.querySelectorAll('style, script:not([src]), [style]')].map(e => e.outerHTML)`))
	for _, size := range [][2]int64{{390, 844}, {1280, 900}} {
		for _, scheme := range []string{"dark", "light"} {
			look := fmt.Sprintf("%s-%d-%s", name, size[0], scheme)
			b.Do(chromedp.EmulateViewport(size[0], size[1]), command(emulation.SetEmulatedMedia,
				emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}))
			b.photograph(look)
			// Colours do not depend on the width, so two runs see both layouts and both schemes.
			if isPhone := size[0] < size[1]; isPhone == (scheme == "dark") {
				require.Empty(b.tb, Eval[[]string](b, seriousFindings), look)
			}
			require.LessOrEqual(b.tb, Eval[int64](b, `document.documentElement.scrollWidth`), size[0], "%s scrolls sideways", look)
		}
	}
}

func (b *Browser) photograph(name string) {
	b.tb.Helper()
	if directory := os.Getenv("HOLDPOINT_TEST_SCREENSHOTS"); directory != "" {
		picture, err := chromedp.Run(b.Context, chromedp.FullScreenshot(100))
		require.NoError(b.tb, err)
		require.NoError(b.tb, os.WriteFile(filepath.Join(directory, name+".png"), picture, 0o600))
	}
}

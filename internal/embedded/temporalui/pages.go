package temporalui

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"regexp"
	"strings"
)

var (
	policyTag    = regexp.MustCompile(`<meta http-equiv="content-security-policy"[^>]*>`)
	inlineScript = regexp.MustCompile(`(?s)<script>(.*?)</script>`)
)

// newPages serves the UI's files, and its one page for every other path.
//
// Moving the page under Path changes its script, and so the hash in its
// content security policy. The UI server drops the policy then; this page
// shares an origin with the portal, so it gets a new one.
func newPages(assets fs.FS) (http.Handler, error) {
	original, err := fs.ReadFile(assets, "index.html")
	if err != nil {
		return nil, err
	}
	page := strings.NewReplacer(`base: ""`, `base: "`+Path+`"`, `"/_app/`, `"`+Path+`/_app/`).
		Replace(policyTag.ReplaceAllString(string(original), ""))
	script := inlineScript.FindStringSubmatch(page)
	if script == nil {
		return nil, errors.New("its page has no script")
	}
	hash := sha256.Sum256([]byte(script[1]))
	policy := "script-src 'strict-dynamic' 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'; " +
		"connect-src 'self'; frame-src 'self'; frame-ancestors 'none'; object-src 'none'; base-uri 'none'"

	files := http.FileServerFS(assets)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if info, err := fs.Stat(assets, strings.TrimPrefix(r.URL.Path, "/")); err == nil && !info.IsDir() {
			if strings.HasPrefix(r.URL.Path, "/_app/immutable/") {
				w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
			}
			files.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", policy)
		_, _ = io.WriteString(w, page)
	}), nil
}

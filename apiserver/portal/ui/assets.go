package ui

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"net/http"
	"path"

	"github.com/gin-gonic/gin"
)

//go:embed static/*.css static/*.js static/*.svg
var static embed.FS

var (
	stylesheet = NewAsset(static, "static/base.css", "static/layout.css", "static/controls.css", "static/content.css")
	script     = NewAsset(static, "static/portal.js")
	favicon    = NewAsset(static, "static/icon.svg")
)

var mediaTypes = map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}

// Asset is a stylesheet, a script or an SVG image, at an address that changes with its content.
type Asset struct {
	path    string
	content []byte
}

// NewAsset joins embedded files of one type into an asset. It panics when one is missing.
// Scripts are loaded as modules.
func NewAsset(files fs.FS, names ...string) *Asset {
	parts := make([][]byte, len(names))
	for i, name := range names {
		var err error
		if parts[i], err = fs.ReadFile(files, name); err != nil {
			panic(err)
		}
	}
	content := bytes.Join(parts, []byte("\n"))
	sum := sha256.Sum256(content)
	return &Asset{path: "/assets/" + hex.EncodeToString(sum[:6]) + "-" + path.Base(names[0]), content: content}
}

// Path returns the asset's address.
func (a *Asset) Path() string { return a.path }

func (a *Asset) is(extension string) bool { return path.Ext(a.path) == extension }

// Serve adds the routes of a package's assets.
func (s *Site) Serve(router gin.IRoutes, assets ...*Asset) {
	for _, asset := range assets {
		router.GET(asset.path, s.Public(), func(c *gin.Context) {
			c.Header("Cache-Control", "public, max-age=31536000, immutable")
			c.Header("X-Content-Type-Options", "nosniff")
			c.Data(http.StatusOK, mediaTypes[path.Ext(asset.path)], asset.content)
		})
	}
}

// Mount adds the routes of the assets that every page uses. Call it once for a router.
func (s *Site) Mount(router gin.IRoutes) { s.Serve(router, stylesheet, script, favicon) }

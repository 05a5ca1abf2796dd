// Package version names the running build. The command line, the doors, the API document, doctor and the metrics
// all report this one name.
package version

import (
	"cmp"
	"runtime/debug"
	"strings"
)

// stamp is set by the linker: to the release by GoReleaser, and to `git describe` by `make build`.
var stamp string

// Name is a release such as 1.2.0, or else names the commit. It is "devel" if the build recorded neither.
var Name = strings.TrimPrefix(cmp.Or(stamp, recorded(), "devel"), "v")

// recorded is what `go install` and `go build` know: a tag, or a pseudo-version that ends in the commit.
func recorded() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "(devel)" {
		return build.Main.Version
	}
	return ""
}

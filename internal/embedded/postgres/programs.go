package postgres

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres"
)

const oldestMajor = 14

// installPatterns are where packages put the programs that they keep off PATH.
var installPatterns = []string{
	"/usr/lib/postgresql/*/bin",                          // Debian, Ubuntu
	"/usr/pgsql-*/bin",                                   // Red Hat
	"/usr/libexec/postgresql*",                           // Alpine
	"/opt/homebrew/opt/postgresql*/bin",                  // Homebrew
	"/usr/local/opt/postgresql*/bin",                     // Homebrew on Intel
	"/Applications/Postgres.app/Contents/Versions/*/bin", // Postgres.app
}

// findPrograms returns a directory with postgres and initdb that the account
// can run: of the given major version, or the newest installed when that is 0.
func findPrograms(ctx context.Context, as account, major int) (string, error) {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for _, pattern := range installPatterns {
		matches, _ := filepath.Glob(pattern)
		dirs = append(dirs, matches...)
	}
	best, bestMajor := "", oldestMajor-1
	for _, dir := range slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) }) {
		found := majorOf(as, dir)
		if found > bestMajor && (major == 0 || found == major) {
			best, bestMajor = dir, found
		}
	}
	if best != "" {
		return best, nil
	}

	wanted := cmp.Or(major, downloadMajor)
	dir, err := cacheDir()
	if err == nil {
		dir, err = download(ctx, wanted, dir, embeddedpostgres.DefaultConfig())
	}
	if err != nil {
		return "", fmt.Errorf("version %d is not installed and could not be downloaded (%w): install it, or give --database-url", wanted, err)
	}
	return dir, nil
}

var versionLine = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// majorOf returns the major version of the server in dir, or 0 if the account cannot run one there.
func majorOf(as account, dir string) int {
	if _, err := os.Stat(filepath.Join(dir, "initdb")); err != nil {
		return 0
	}
	output, _ := as.command(filepath.Join(dir, "postgres"), "--version").Output()
	match := versionLine.FindSubmatch(output)
	if match == nil {
		return 0
	}
	major, _ := strconv.Atoi(string(match[1]))
	return major
}

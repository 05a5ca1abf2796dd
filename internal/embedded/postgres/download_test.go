package postgres

import (
	"archive/zip"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres"
	"github.com/stretchr/testify/require"
)

// The repository is a stand-in, and its archive holds scripts in place of PostgreSQL.
func TestDownloadUnpacksOnceAndLeavesNothingOnFailure(t *testing.T) {
	t.Parallel()
	tree := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(tree, "bin"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(tree, "bin", "initdb"), []byte("#!/bin/sh\nexit 1\n"), 0o700))
	archive, err := exec.CommandContext(t.Context(), "tar", "-cJf", "-", "-C", tree, "bin").Output()
	require.NoError(t, err)

	repository := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, string(embeddedpostgres.V18)+".jar") {
			http.NotFound(w, r)
			return
		}
		jar := zip.NewWriter(w)
		entry, _ := jar.Create("postgres.txz")
		_, _ = entry.Write(archive)
		_ = jar.Close()
	}))
	defer repository.Close()
	config := embeddedpostgres.DefaultConfig().BinaryRepositoryURL(repository.URL)
	cache := t.TempDir()

	_, err = download(t.Context(), 17, cache, config)
	require.ErrorContains(t, err, "no version found")
	left, err := os.ReadDir(cache)
	require.NoError(t, err)
	require.Empty(t, left)

	bin, err := download(t.Context(), 18, cache, config)
	require.NoError(t, err)
	require.FileExists(t, filepath.Join(bin, "initdb"))

	repository.Close()
	again, err := download(t.Context(), 18, cache, config)
	require.NoError(t, err)
	require.Equal(t, bin, again)
}

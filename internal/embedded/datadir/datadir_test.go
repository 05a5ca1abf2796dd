package datadir

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func open(t *testing.T, path string) *Dir {
	t.Helper()
	dir, err := Open(t.Context(), path)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, dir.Close()) })
	return dir
}

func requireMode(t *testing.T, want os.FileMode, path ...string) {
	t.Helper()
	info, err := os.Stat(filepath.Join(path...))
	require.NoError(t, err)
	require.Equal(t, want, info.Mode().Perm())
}

func TestOneServerAtATime(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "not", "yet")
	first := open(t, path)
	requireMode(t, 0o700, path)
	require.NoError(t, first.Publish(Server{URL: "first"}))

	_, err := Open(t.Context(), path)
	require.ErrorIs(t, err, ErrInUse)
	require.ErrorContains(t, err, path)
	_, err = Find(path)
	require.NoError(t, err, "the refused server must leave the first one's address alone")

	require.NoError(t, first.Close())
	open(t, path)
}

func TestKeyIsMadeOnceAndNeverReplaced(t *testing.T) {
	t.Parallel()
	dir := open(t, t.TempDir())
	key, err := dir.Key()
	require.NoError(t, err)
	require.Len(t, key, 32)
	requireMode(t, 0o600, dir.Path(), keyFile)

	again, err := dir.Key()
	require.NoError(t, err)
	require.Equal(t, key, again)

	require.NoError(t, os.WriteFile(filepath.Join(dir.Path(), keyFile), []byte("c2hvcnQ="), 0o600))
	_, err = dir.Key()
	require.ErrorContains(t, err, "restore it from a backup")
}

func TestFindReturnsOnlyALiveServer(t *testing.T) {
	t.Parallel()
	path := t.TempDir()
	_, err := Find(path)
	require.ErrorIs(t, err, ErrNotRunning)

	dir := open(t, path)
	want := Server{URL: "http://127.0.0.1:8080", Token: "secret"}
	require.NoError(t, dir.Publish(want))
	requireMode(t, 0o600, path, serverFile)
	got, err := Find(path)
	require.NoError(t, err)
	require.Equal(t, want, got)

	require.NoError(t, dir.lock.Close()) // as when the process is killed
	_, err = Find(path)
	require.ErrorIs(t, err, ErrNotRunning)

	open(t, path)
	_, err = Find(path)
	require.ErrorIs(t, err, ErrNotRunning, "the next server has not published yet")
}
